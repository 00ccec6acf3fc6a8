"""The playbooks lock and outdated reach neither a host nor a cluster."""

import pytest
import yaml

pytestmark = pytest.mark.helm(3)

LOCK = "chartlayers.helm.lock"


def inventory(releases, **variables):
    hosts = {
        name: {"ansible_connection": "ssh", "ansible_ssh_executable": "/bin/false"}
        for name in ("staging", "production")
    }
    hosts["production"].update(variables)
    shared = {"app_name": "shop", "app_releases": releases, "app_kubeconfig": "{{ only_in_the_deploying_job }}"}
    return {"infrastructure": {"hosts": hosts, "vars": shared}}


def versions(path):
    entries = yaml.safe_load(path.read_text())["applications"]["shop"]
    return {key: [pin["version"] for pin in each.get("dependencies", [each])] for key, each in entries.items()}


def test_lock_pins_each_kind_of_source_and_promotion_copies_it(
    playbook, chart_repository, registry, make_chart, tmp_path
):
    shelf, oci = chart_repository(auth=True), registry()
    for version in ("1.0.0", "1.1.0+b", "2.0.0"):
        shelf.publish(make_chart({}, "web", version=version))
        oci.publish(make_chart({}, "db", version=version))
    needs = [{"name": "db", "version": "~1.0", "repository": oci.url}]
    make_chart(
        {"Chart.yaml": yaml.safe_dump({"apiVersion": "v2", "name": "api", "version": "1.0.0", "dependencies": needs})},
        "application/helm_charts/api",
    )
    url = shelf.url.replace("//", "//deployer:open%2C%20s3same@")
    web, db = {"name": "web", "repo_url": url, "version": "^1"}, {"name": "db", "repo_url": oci.url, "plain_http": True}
    others = [{"name": "api", "plain_http": True}, {"name": "file", "chart": f"{url}/web-1.0.0.tgz"}]
    releases = [web, {**db, "version": "1.x"}, {**db, "version": "1.0.0", "namespace": "old"}, *others]
    releases += [{"name": "path", "chart": "/only/on/the/target"}, {"name": "off", "enabled": False}]
    staging, production = (tmp_path / "locks" / f"{name}.yml" for name in ("staging", "production"))

    playbook(LOCK, "--limit=staging", inventory=inventory(releases))
    pinned = {"api": ["1.0.0"], "file": ["1.0.0"], "old/db": ["1.0.0"], "shop/db": ["1.1.0+b"], "web": ["1.1.0+b"]}
    assert versions(staging) == pinned
    assert "deployer" not in staging.read_text()

    found = playbook("chartlayers.helm.outdated", "--limit=staging", inventory=inventory(releases)).result("_lock")
    rows = {each["release"]: (each["locked"], each["wanted"], each["newest"]) for each in found["charts"]}
    assert rows["web"] == rows["shop/db"] == ("1.1.0+b", "1.1.0+b", "2.0.0")
    assert (rows["api"], rows["file"]) == (("1.0.0", "1.0.0", "2.0.0"), ("1.0.0", "1.0.0", None))

    oci.stop()
    web["version"] = "*"
    options = ["--limit=staging", "-e", "app_only=web"]
    previewed = playbook(LOCK, *options, inventory=inventory(releases), check=True).result("Write the lock file")
    assert ([each["after"] for each in previewed["moved"]], versions(staging)) == (["2.0.0"], pinned)
    playbook(LOCK, *options, inventory=inventory(releases))
    assert versions(staging) == {**pinned, "web": ["2.0.0"]}

    shelf.stop()
    narrow = inventory(releases, app_releases=[{**web, "version": "^1"}])
    refused = playbook(LOCK, "-e", "app_lock_from=staging", inventory=narrow, fails=True)
    assert ("outside the range" in refused.output, production.exists()) == (True, False)
    playbook(LOCK, "-e", "app_lock_from=staging", inventory=inventory(releases))
    assert production.read_text() == staging.read_text()


def test_token_in_the_path_of_a_repository_stays_out_of_the_lock_which_is_still_obeyed(
    playbook, module, chart_repository, make_chart, tmp_path
):
    shelf, token = chart_repository(), "t0ken-of-the-shop"
    shelf.publish(make_chart({"values.yaml": "edition: 1\n"}, "web"))
    (shelf.folder / token).symlink_to(".")
    web = {"name": "web", "chart": "web", "repo_url": f"{shelf.url}/{token}"}
    hosts = inventory([web], app_helm_options={"secret_values": [token]})
    run, file = playbook(LOCK, "--limit=production", inventory=hosts), tmp_path / "locks/production.yml"
    assert f'"{shelf.url}/*/web"' in file.read_text()
    assert token not in run.output
    shelf.publish(make_chart({"values.yaml": "edition: 2\n"}, "web", version="1.1.0"))
    (release,) = module("render_info", {"releases": [web], "lock": file})["releases"]
    assert release["final_values"] == {"edition": 1}
