"""Each guide that starts from examples/platform, run from its own text, has the effect that it claims."""

import base64
import json
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest
import yaml

from tests.support.releases import eventually
from tests.support.sites import write
from tools import provision
from tools.images import Layout

pytestmark = pytest.mark.helm(4)

STAGING, PRODUCTION = "platform-staging", "platform-production"
FIRST_DEPLOYMENT = "ansible-playbook chartlayers.helm.application"
ENDLESS_HOOK = """apiVersion: batch/v1
kind: Job
metadata: {name: hold, annotations: {helm.sh/hook: pre-upgrade}}
spec: {template: {spec: {restartPolicy: Never, containers: [{name: hold, image: hold}]}}}
"""


def pod_template(cluster, name, namespace):
    return cluster.get("deployment", name, namespace)["spec"]["template"]


def image(cluster, name, namespace):
    return pod_template(cluster, name, namespace)["spec"]["containers"][0]["image"]


def tag(cluster, name, namespace):
    return image(cluster, name, namespace).rpartition(":")[2]


def replicas(cluster, name, namespace):
    return cluster.get("deployment", name, namespace)["spec"]["replicas"]


def statuses(cluster, release, namespace):
    """The status of each revision, oldest first. A release that is not installed has none."""
    labels = (each["metadata"].get("labels", {}) for each in cluster.get("secrets", None, namespace)["items"])
    own = [each for each in labels if (each.get("owner"), each.get("name")) == ("helm", release)]
    return [each["status"] for each in sorted(own, key=lambda each: int(each["version"]))]


def test_hotfix_lasts_only_once_it_is_in_the_inventory(pages, cluster):
    page = pages("docs/guides/hotfix.md", example="platform")
    page.run("Deploy the fix")
    assert (tag(cluster, "api", PRODUCTION), replicas(cluster, "api", PRODUCTION)) == ("1.4.1", 3)
    assert cluster.get("namespace", STAGING) is None

    page.run("Keep the fix")
    assert (tag(cluster, "api", PRODUCTION), len(statuses(cluster, "api", PRODUCTION))) == ("1.4.1", 2)

    page.run()
    assert (tag(cluster, "api", PRODUCTION), statuses(cluster, "web", PRODUCTION)) == ("1.4.2", ["deployed"])
    assert tag(cluster, "api", STAGING) == "1.4.2"


def test_rotated_password_reaches_both_releases_restarts_them_and_is_never_printed(pages, cluster, tmp_path):
    old, new = "example-staging-password", "plum-anchor-velvet-42"
    editor = write(tmp_path / "editor", f'#!/bin/sh\nsed -i s/{old}/{new}/ "$1"\n')
    editor.chmod(0o700)
    page = pages("docs/guides/rotating-a-secret.md", example="platform")
    page.env["EDITOR"] = str(editor)
    page.run(FIRST_DEPLOYMENT)
    before = {name: pod_template(cluster, name, STAGING) for name in ("db", "api", "web")}

    output = page.run("Deploy it")
    encoded = [base64.b64encode(each.encode()).decode() for each in (old, new)]
    assert [cluster.get("secret", name, STAGING)["data"]["password"] for name in ("db", "api")] == [encoded[1]] * 2
    assert [name for name in before if pod_template(cluster, name, STAGING) != before[name]] == ["db", "api"]
    assert [each for each in (old, new, *encoded) if each in output] == []

    page.run()
    assert "kubectl.kubernetes.io/restartedAt" in pod_template(cluster, "api", STAGING)["metadata"]["annotations"]


def test_releases_are_removed_and_renamed_and_the_volume_survives(pages, cluster):
    def installed():
        return [name for name in ("db", "api", "web", "backend", "postgres") if statuses(cluster, name, STAGING)]

    page = pages("docs/guides/renaming-and-removing.md", example="platform")
    page.run("Remove a release")
    assert (installed(), cluster.get("deployment", "web", STAGING)) == (["db", "api"], None)
    claim = cluster.get("pvc", "db-data", STAGING)["metadata"]

    page.run("Rename a release")
    assert (installed(), cluster.get("service", "api", STAGING)) == (["db", "backend"], None)
    assert (tag(cluster, "backend", STAGING), replicas(cluster, "backend", STAGING)) == ("1.4.0", 2)

    page.run("Rename a release that has a volume")
    assert (installed(), statuses(cluster, "backend", STAGING)) == (["db", "backend"], ["deployed"])

    page.run("Take the volume along")
    adopted = cluster.get("pvc", "db-data", STAGING)["metadata"]
    assert (installed(), adopted["uid"], adopted.get("deletionTimestamp")) == (
        ["backend", "postgres"],
        claim["uid"],
        None,
    )
    assert adopted["annotations"]["meta.helm.sh/release-name"] == "postgres"
    (volume,) = pod_template(cluster, "postgres", STAGING)["spec"]["volumes"]
    assert volume["persistentVolumeClaim"]["claimName"] == "db-data"

    page.run()
    eventually(lambda: cluster.get("pvc", "db-data", STAGING) is None)
    assert (installed(), cluster.get("namespace", STAGING)["status"]["phase"]) == ([], "Active")


def rollout_status(deployment, is_broken):
    wanted, generation = deployment["spec"]["replicas"], deployment["metadata"]["generation"]
    ready = 0 if is_broken else wanted
    status, reason = ("False", "ProgressDeadlineExceeded") if is_broken else ("True", "NewReplicaSetAvailable")
    return {
        "observedGeneration": generation,
        "replicas": wanted,
        "updatedReplicas": wanted,
        "readyReplicas": ready,
        "availableReplicas": ready,
        "conditions": [{"type": each, "status": status, "reason": reason} for each in ("Available", "Progressing")],
    }


@contextmanager
def rollouts(cluster, namespace, broken_tag):
    """Stands in for the controllers: the claim is bound, and each Deployment is ready unless it has that tag."""
    ended = threading.Event()

    def report(kind, name, status):
        patch = ("--type=merge", "--subresource=status", "--patch", json.dumps({"status": status}))
        cluster.kubectl("patch", kind, name, "--namespace", namespace, *patch)

    def watch():
        while not ended.wait(0.2):
            for each in cluster.get("deployments", None, namespace)["items"]:
                if each["status"].get("observedGeneration") != each["metadata"]["generation"]:
                    is_broken = each["spec"]["template"]["spec"]["containers"][0]["image"].endswith(broken_tag)
                    report("deployment", each["metadata"]["name"], rollout_status(each, is_broken))

    report("pvc", "db-data", {"phase": "Bound"})
    thread = threading.Thread(target=watch)
    thread.start()
    try:
        yield
    finally:
        ended.set()
        thread.join()


def test_failed_upgrade_goes_back_and_later_runs_recover(pages, cluster):
    page = pages(
        "docs/guides/recovering.md", example="platform", replace={"take_over_after: 30m": "take_over_after: 1s"}
    )
    page.run(FIRST_DEPLOYMENT)
    before = pod_template(cluster, "api", STAGING)
    with rollouts(cluster, STAGING, broken_tag=":1.5.0"):
        page.run("Go back automatically when an upgrade fails")
        assert statuses(cluster, "api", STAGING)[1:] == ["failed", "deployed"]
        assert pod_template(cluster, "api", STAGING) == before

        page.run("Fix the cause and run again")
        assert (tag(cluster, "api", STAGING), statuses(cluster, "db", STAGING)) == ("1.5.1", ["deployed"])

        page.run("Go back after a run that succeeded")
        assert (tag(cluster, "api", STAGING), len(statuses(cluster, "api", STAGING))) == ("1.4.0", 5)

        # Plain Helm waits for a hook that never ends, and is killed meanwhile.
        upgrade = ["helm", "upgrade", "api", "charts/api", "--namespace", STAGING, "--reuse-values"]
        held = write(page.folder / "charts/api/templates/hold.yaml", ENDLESS_HOOK)
        helm = page.spawn(upgrade, {})
        eventually(lambda: cluster.get("job", "hold", STAGING))
        helm.kill()
        helm.communicate()
        held.unlink()
        assert statuses(cluster, "api", STAGING)[-1] == "pending-upgrade"
        page.run()
        assert (tag(cluster, "api", STAGING), statuses(cluster, "api", STAGING)[-1]) == ("1.5.1", "deployed")


def test_only_the_reviewed_plan_is_deployed(pages, cluster):
    page = pages("docs/guides/pull-requests.md", example="platform")
    page.run("Plan the change")
    assert replicas(cluster, "api", STAGING) == 2
    assert "+  replicas: 3" in (page.folder / "plans/staging.md").read_text()

    page.run("Deploy the plan")
    deployed = cluster.get("deployment", "api", STAGING)["spec"]
    assert deployed["replicas"] == 3

    page.run()
    assert cluster.get("deployment", "api", STAGING)["spec"] == deployed


def test_site_deploys_from_its_bundle_and_its_registry_alone(pages, cluster, registry, tmp_path):
    source, site, layout = registry(), registry(), Layout(tmp_path / "layout")
    images = ("platform/db:17.2", "platform/api:1.4.0", "platform/web:2.1.0")
    for name in images:
        layout.push(
            layout.image([layout.layer(name.encode())], "amd64"), f"{source.address}/{name}", source.crane_environment
        )
    digest = source.crane("digest", f"{source.address}/{images[1]}")
    source_at_site = source.address.replace(":", "_")
    replace = {
        "registry.site.example:5000": site.address,
        "registry.example.com": source_at_site,
        "checksum=CHECKSUM": "checksum=$CHECKSUM",
    }
    page = pages("docs/guides/air-gap.md", example="platform", replace=replace)
    page.env["PATH"] += f":{provision.crane().parent}"
    values = page.folder / "group_vars/infrastructure/values.yml"
    values.write_text(values.read_text().replace("registry.example.com", source.address))

    page.env["CHECKSUM"] = page.run("1. Build the bundle").partition("Checksum: ")[2].partition('"')[0]
    assert cluster.get("namespace", PRODUCTION) is None
    source.stop()
    page.run()

    deployed = [image(cluster, name, PRODUCTION) for name in ("db", "api", "web")]
    assert deployed == [f"{site.address}/platform/{source_at_site}/{name}" for name in images]
    assert site.crane("digest", deployed[1]) == digest


def test_rollout_takes_each_hosts_context_and_stops_at_a_failure(pages, cluster, tmp_path):
    kubeconfig = yaml.safe_load(Path(cluster.kubeconfig).read_text())
    (context,) = kubeconfig["contexts"]
    page = pages("docs/guides/many-clusters.md", example="platform")

    def use_contexts(*names):
        contexts = {"contexts": [{**context, "name": name} for name in names], "current-context": ""}
        page.env["KUBECONFIG"] = str(write(tmp_path / "kubeconfig", json.dumps({**kubeconfig, **contexts})))

    use_contexts("staging", "production")
    page.run("rollout.yml")
    assert 'The kubeconfig has no context "dev"' in page.shell(page.steps[0].text, fails=True)
    assert (cluster.get("namespace", STAGING), cluster.get("namespace", PRODUCTION)) == (None, None)

    use_contexts("dev", "staging", "production")
    page.run()
    assert [replicas(cluster, "api", f"platform-{host}") for host in ("dev", "staging", "production")] == [1, 2, 3]
