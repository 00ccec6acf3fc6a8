"""Deploying from a bundle, with the images in the site's registry."""

import json
import re
import shutil

import pytest
import yaml

from ansible_collections.chartlayers.helm.plugins.modules import bundle_build, bundle_push
from tests.support.bundles import PODS
from tests.support.releases import SETTINGS, warnings
from tests.support.sites import failures, tree, write

pytest_plugins = ["tests.support.bundles", "tests.support.sites"]
pytestmark = pytest.mark.helm(4)


def images_in(app):
    items = app.get("podtemplates")["items"]
    return {each["metadata"]["name"]: each["template"]["spec"]["containers"][0]["image"] for each in items}


@pytest.mark.matrix_only(helm=3)
def test_same_entries_take_every_chart_from_the_bundle(app, gap, chart_repository, make_chart, tmp_path):
    repository, other = chart_repository(auth=True), chart_repository()
    for version in ("1.0.0", "1.1.0", "2.0.0"):
        repository.publish(make_chart({"values.yaml": f"is: repository {version}\n"}, version=version))
    other.publish(make_chart({"values.yaml": "is: other\n"}, version="1.1.0"))
    oci = gap.source.publish(make_chart({"values.yaml": "is: registry\n"}))
    parent = make_chart({}, "parent", dependencies=[{"name": "app", "version": "1.x", "repository": other.url}])
    login = {"repo_url": repository.url, "repo_username": repository.username, "repo_password": repository.password}
    releases = [
        {"name": "range", "chart": "app", "version": "~1", **login, "values": {"password": "correct-horse"}},
        {"name": "newest", "chart": "app", **login},
        {"name": "url", "chart": f"{other.url}/app-1.1.0.tgz"},
        {"name": "oci", "chart": oci, "plain_http": True},
        {"name": "parent", "chart": parent, "dependency_update": True},
    ]
    built = gap.build(releases=[*releases, {"name": "off", "enabled": False}], defaults={"bundle": gap.bundle})
    assert not any(word in content for content in tree(gap.bundle).values() for word in (b"s3same", b"correct-horse"))
    app.stack(releases[0], releases[-1])
    assert not app.stack(releases[-1], defaults={"bundle": gap.bundle})["changed"]
    for server in (repository, other, gap.source):
        server.stop()
    shutil.rmtree(parent)
    releases[-1]["chart"] = "/another/machine/parent"
    offline = {"bundle": gap.bundle, "bundle_checksum": built["checksum"], "update_repo_cache": True}
    result = app.stack(*releases, defaults=offline)
    assert [each["action"] for each in result["releases"]] == ["none", "install", "install", "install", "none"]
    seen = [app.seen(each["name"])["is"] for each in releases]
    assert seen == ["repository 1.1.0", "repository 2.0.0", "other", "registry", "other"]
    assert "has no chart" in app(**{**releases[0], "version": "1.0.0"}, **offline, fails=True)["msg"]
    for other_chart in (
        {"chart": "shelf/parent"},
        {"chart": "parent", "version": "2.0.0"},
        {"chart": f"{releases[2]['chart']}?ref=2"},
    ):
        assert "has no chart" in app(**other_chart, **offline, fails=True)["msg"]
    assert "may mean two charts" in app(chart="app", **offline, fails=True)["msg"]
    (gap.bundle / built["charts"][0]["path"]).write_bytes(b"")
    assert "is damaged" in app.stack(*releases, defaults=offline, fails=True)["msg"]


def test_bundle_that_is_older_than_the_charts_on_the_target_is_refused(any_app, gap, chart_repository, tmp_path):
    folder, repository = tmp_path / "tree", chart_repository()
    repository.publish(any_app.make_chart({"templates/settings.yaml": ""}, "remote"))

    def source(name, values="a: 1", version="1.0.0", **more):
        write(folder / name / "Chart.yaml", json.dumps({"apiVersion": "v2", "name": name, "version": version, **more}))
        write(folder / name / "values.yaml", values)

    places = {"db": "@local", "remote": repository.url}
    needs = [{"name": name, "version": "1.x", "repository": place} for name, place in places.items()]
    write(folder / "shop/templates/settings.yaml", SETTINGS)
    source("shop", dependencies=needs)
    source("db")
    release = {"name": "app", "chart": "shop", "chart_tree": folder}
    gap.build(releases=[release])
    repository.stop()
    release["bundle"] = gap.bundle
    any_app(**release)

    source("db", "a: 2")
    assert "differs from it in db." in any_app(**release, fails=True)["msg"]
    source("db")
    source("shop", version="1.1.0", dependencies=needs)
    assert "(1.1.0) differs from it in shop." in any_app(**release, fails=True)["msg"]
    source("shop", version="0.9.0", dependencies=needs)
    assert not any_app(**release)["changed"]
    assert any_app.history() == ["deployed"]


@pytest.mark.matrix_only(helm=3)
def test_image_registry_moves_every_image_and_plain_rollback_works(app):
    app.add(pods=PODS)
    given = {"web": "nginx:1", "pre-install": "quay.example:5000/a/b@sha256:" + "a" * 64, "test": "x/y", "own": "auto"}
    values = {"images": given, "args": ["--sidecar=quay.example/sidecar:v1"]}
    file = write(app.module.folder / "values.json", json.dumps(values))
    app.helm("install", "app", app.chart, "-f", file, "--create-namespace")
    options = {"values": values, "image_registry": "site.example/shop/"}
    result = app(**options, diff=True)
    assert "site.example/shop/docker.io/library/nginx:1" in json.dumps(result["diff"])
    assert "cannot move them: quay.example/sidecar:v1 in ConfigMap app and others" in warnings(result)
    assert images_in(app)["app-web"] == "site.example/shop/docker.io/library/nginx:1"
    assert images_in(app)["app-own"] == "auto"
    hooks = set(re.findall(r'image: "?([^"\s]+)', app.helm("get", "hooks", "app").stdout))
    assert hooks == {"site.example/shop/docker.io/x/y", f"site.example/shop/{given['pre-install'].replace(':5', '_5')}"}
    assert not app(**options)["changed"]
    assert app(**{**options, "image_registry": "other.example"}, ignore_images=["*/nginx:*"])["changed"]
    assert images_in(app)["app-web"] == "nginx:1"
    app.helm("rollback", "app", "2")
    assert images_in(app)["app-web"] == "site.example/shop/docker.io/library/nginx:1"


def test_check_images_lists_all_that_are_missing_before_any_write(any_app, gap):
    present, absent = gap.publish("web:1"), [f"{gap.source.address}/{name}" for name in ("web:2", "db:1")]
    gap.build(present)
    gap.push()
    releases = [{"name": f"r{n}", "values": {"images": {"main": each}}} for n, each in enumerate((present, *absent))]
    defaults = {"image_registry": gap.prefix, "check_images": True}
    message = any_app.stack(*releases, defaults=defaults, fails=True)["msg"]
    assert re.findall(r"(\S+) is missing", message) == list(map(gap.at_site, absent))
    assert any_app.cluster.get("namespace", any_app.namespace) is None
    any_app.stack(releases[0], defaults=defaults)
    gap.publish("web:1", own="changed")
    named_at_site = {"name": "own", "values": {"images": {"main": f"{gap.prefix}/not/at/the/source:1"}}}
    gap.build(releases=[releases[0], named_at_site], defaults={**defaults, "chart": gap.chart})
    forgotten = any_app.stack({**releases[0], "name": "new"}, defaults={**defaults, "bundle": gap.bundle}, fails=True)
    assert f"{gap.at_site(present)} is not the bundle's" in forgotten["msg"]
    assert "bundle is not" in any_app(bundle_checksum="0" * 64, fails=True)["msg"]
    gap.site.stop()
    assert not any_app.stack(releases[0], defaults=defaults)["changed"]
    assert "cannot be looked up" in any_app.stack(releases[1], defaults=defaults, fails=True)["msg"]


@pytest.mark.matrix_only(helm=4)
def test_images_in_arguments_are_bundled_moved_and_checked(any_app, gap):
    web, helper, late = map(gap.publish, ("web:1", "helper:1", "late:stable"))
    absent, secret = f"{gap.source.address}/absent:1", f"{gap.source.address}/hush:1"
    args = [f"--reloader={helper}", f"--self={web}", f"--late={late}", absent]
    release = {"name": "app", "chart": gap.chart, "values": {"images": {"web": web, "test": web}, "args": args}}
    hidden = {**release, "name": "hidden", "values": {"password": secret}}
    built = gap.build(releases=[release, hidden])
    assert [each["name"] for each in built["images"]] == [helper, web]
    assert f"are not bundled: {absent} in ConfigMap app and others." in warnings(built)
    assert gap.source.requests(r"\w+ /v2/hush") == []

    def deployed():
        return any_app.get("podtemplate", "app-web")["template"]["spec"]["containers"][0]["args"]

    options = {**release, "bundle": gap.bundle, "image_registry": gap.prefix, "check_images": True}
    assert re.findall(r"(\S+) is missing", any_app(**options, fails=True)["msg"]) == [*map(gap.at_site, (helper, web))]
    gap.push()
    assert f"cannot move them: {absent} in" in warnings(any_app(**options))
    assert deployed() == [f"--reloader={gap.at_site(helper)}", f"--self={gap.at_site(web)}", *args[2:]]

    gap.build(gap.publish("unrelated:1"), releases=[release])
    assert not any_app(**options)["changed"]
    plan = gap.bundle.with_name("plan.json")
    options["values"]["note"] = "planned"
    any_app(**options, save_plan=plan, check=True)
    gap.build(late, releases=[release])
    gap.push()
    assert "now moves other images" in any_app(**options, require_plan=plan, fails=True)["msg"]
    del options["values"]["note"]
    assert any_app(**options)["reasons"] == ["the bundle has an image that the release still names at its source"]
    assert deployed()[2] == f"--late={gap.at_site(late)}"
    assert not any_app(**options)["changed"]


@pytest.mark.matrix_only(helm=4)
def test_what_a_schema_refers_to_travels_and_still_judges_the_values(app, gap, chart_repository):
    server = chart_repository()
    write(server.folder / "v1/all.json", json.dumps({"definitions": {"port": {"$ref": "../port.json"}}}))
    write(server.folder / "port.json", '{"type": "integer"}')
    schema = json.dumps({"properties": {"port": {"$ref": f"{server.url}/v1/all.json#/definitions/port"}}})
    write(app.chart / "values.schema.json", schema)
    write(app.chart / "charts/db/Chart.yaml", "{apiVersion: v2, name: db, version: 1.0.0}")
    write(app.chart / "charts/db/values.schema.json", schema)
    release = {"name": "app", "chart": app.chart}
    assert not gap.build(releases=[release]).get("warnings")
    assert not gap.build(releases=[release])["changed"]
    server.stop()

    assert "deploy from a newly built bundle" in app(fails=True)["msg"]
    refused = app(bundle=gap.bundle, values={"port": "http", "db": {"port": "sql"}}, fails=True)["msg"]
    assert refused.count("Correct the value") == 2
    app(bundle=gap.bundle, values={"port": 80})
    assert app.seen()["port"] == 80


def test_the_build_says_why_a_part_of_a_schema_cannot_travel(any_app, gap, chart_repository):
    server, chart = (
        chart_repository(),
        any_app.make_chart({}, "parent", dependencies=[{"name": "db", "condition": "db.on"}]),
    )
    write(server.folder / "old.json", '{"minimum": 0, "exclusiveMinimum": true}')
    write(chart / "charts/db/Chart.yaml", "{apiVersion: v2, name: db, version: 1.0.0}")
    for name, cause in (("gone.json", "cannot be downloaded"), ("old.json", "exclusiveMinimum")):
        write(chart / "charts/db/values.schema.json", json.dumps({"$ref": f"{server.url}/{name}"}))
        told = warnings(gap.build(releases=[{"name": "app", "chart": chart, "values": {"db": {"on": False}}}]))
        assert re.search(f'(?s)schema of chart "db" .*{cause}.*skip_schema_validation', told)


@pytest.mark.matrix_only(helm=4)
def test_playbook_bundles_for_hosts_that_it_cannot_reach(helm, site, gap, closed_port, vault, tmp_path):
    images = {host: gap.publish(f"{host}:1") for host in ("east", "west")}
    site.chart({"templates/pods.yaml": PODS})
    write(site.charts / "site.yaml", json.dumps({"images": {"common": gap.publish("common:1")}}))
    write(tmp_path / "group_vars" / "all.yml", f"override__secret: {{note: {vault.inline('hush-hush')}}}\n")
    site.variables.update(app_bundle=gap.bundle, helm_override_files=["{{ app_data_path }}/helm_charts/site.yaml"])
    far = {
        "ansible_connection": "ssh",
        "ansible_host": "127.0.0.1",
        "ansible_port": closed_port,
        "ansible_become": True,
    }
    hosts = {host: {**far, "override": {"images": {"own": image}}} for host, image in images.items()}
    hosts["west"]["app_bundle_options"] = {"extra_images": [gap.publish("extra:1")]}
    run = site("-v", vault.option, plays="chartlayers.helm.bundle", hosts=hosts)
    names = [each["name"].partition("/")[2] for each in gap.index()["images"]]
    assert names == ["common:1", "east:1", "extra:1", "west:1"]
    assert (site.data.exists(), site.leftovers(), "hush-hush" in run.output) == (False, [], False)
    assert not site(vault.option, plays="chartlayers.helm.bundle", hosts=hosts).changed

    before, hosts["west"]["helm_override_files"] = gap.index(), ["/only/at/the/site.yaml"]
    assert (
        "does not exist"
        in failures(site(vault.option, plays="chartlayers.helm.bundle", hosts=hosts, fails=True))["west"]
    )
    assert gap.index() == before

    shutil.rmtree(site.charts)
    site.variables.update(helm_override_files=[], app_helm_options={"image_registry": gap.prefix})
    site(vault.option, hosts={"east": {"override": hosts["east"]["override"]}})
    template = site.cluster.get("podtemplate", "app-own", site.namespace)["template"]
    assert template["spec"]["containers"][0]["image"] == gap.at_site(images["east"])


def test_examples_of_the_modules(playbook, gap, tmp_path):
    shutil.copytree(gap.chart, tmp_path / "charts" / "shop")
    image = gap.publish("web:1")
    write(tmp_path / "site.yaml", json.dumps({"images": {"web": image}}))
    playbook(
        yaml.safe_load(bundle_build.EXAMPLES + bundle_push.EXAMPLES), extra_vars={"site_registry": gap.site.address}
    )
    assert gap.site.crane("digest", gap.at_site(image)) == gap.source.crane("digest", image)
