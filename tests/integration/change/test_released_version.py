"""What an earlier version itself deployed is `ok` today, and is safe from the next change on."""

import subprocess

import pytest

from tests.support.releases import DEPLOYMENT, OWN_NAMESPACE, SETTINGS, crd, warnings, when
from tests.support.umbrellas import chart, write
from tools.layout import ROOT

pytestmark = pytest.mark.helm(3)

FIRST, SECOND = "0f15b9b", "70eb9e3"  # versions 1.0.0 and 1.1.0


@pytest.fixture(scope="session")
def released_code(request, tmp_path_factory):
    commit = getattr(request, "param", FIRST)
    folder = tmp_path_factory.mktemp("released")
    collection = folder / "ansible_collections/chartlayers/helm"
    collection.mkdir(parents=True)
    archive = subprocess.run(["git", "archive", commit, "plugins"], cwd=ROOT, capture_output=True, check=False)
    if archive.returncode:
        pytest.skip(f"Needs the commit {commit}: clone the whole history")
    subprocess.run(["tar", "-x", "-C", collection], input=archive.stdout, check=True)
    return folder


@pytest.fixture
def old(released_code, pairing):
    """With this environment, a module is that of the earlier version."""
    return {"PYTHONPATH": f"{released_code}:{pairing.module_path}"}


@pytest.mark.parametrize("released_code", [FIRST, SECOND], indirect=True)
def test_its_releases_are_ok_with_no_new_revision(app, old, tmp_path):
    def own(name, text):
        return app.make_chart({"templates/a.yaml": SETTINGS, "templates/b.yaml": text}, name)

    asks = when('.Capabilities.APIVersions.Has "apps/v1"', SETTINGS.replace("toJson .Values", "randAlpha 9"))
    releases = [
        {"name": "plain", "values": {"a": 1, "password": "correct-horse"}, "set_values": [{"value": "b=2,c=text"}]},
        {"name": "crd", "chart": own("crd", crd(app.group))},
        {"name": "own", "chart": own("own", OWN_NAMESPACE), "namespace": f"{app.namespace}-own"},
        {"name": "asks", "chart": app.make_chart({"templates/a.yaml": asks}, "asks")},
        {
            "name": "shop",
            "chart": write(tmp_path / "shop", chart("shop", chart("db", show={}), show={})),
            "split": True,
        },
    ]
    stack = {"name": app.namespace, "prune": True}
    app.stack(*releases, **stack, env=old)
    result = app.stack(*releases, **stack)
    assert {(each["changed"], each["revision"], *each["drift"]) for each in result["releases"]} == {(False, 1)}
    assert warnings(result) == ""
    assert app.stack(*releases[1:], **stack)["releases"][-1]["action"] == "uninstall"


@pytest.mark.parametrize("released_code", [SECOND], indirect=True)
@pytest.mark.matrix_only(helm=3)
def test_its_generated_charts_are_ok_and_its_saved_plans_still_hold(app, old, tmp_path):
    app.add(deployment=DEPLOYMENT)
    options = {"image_registry": "registry.example.com", "secret_keys": ["word"], "values": {"word": "first"}}
    app(**options, env=old)
    assert (app(**options)["changed"], app.history()) == (False, ["deployed"])
    options["values"] = {"word": "second"}
    assert "hooks" not in app(**options, save_plan=tmp_path / "plan.json", env=old)["plan"]["releases"][0]
    app(**options, require_plan=tmp_path / "plan.json")
    assert app.seen() == {"word": "second"}


@pytest.mark.matrix_only(helm=4)
def test_revisions_that_it_edited_are_safe_after_the_next_change(app, old):
    app.add(namespace=OWN_NAMESPACE, crd=crd(app.group))
    app(env=old)
    app(env=old, values={"a": 2})
    assert "kind: Namespace" not in app.helm("get", "manifest", "app", "--revision=1").stdout
    app(values={"a": 3})
    app.helm("upgrade", "app", app.chart)
    app.helm("rollback", "app", "1")
    assert app.uid("namespace", app.namespace)
    assert app.uid("crd", f"widgets.{app.group}")


def test_environments_that_it_joined_are_not_pruned(any_app, old):
    def environment(name):
        return {"name": "web", "namespace": f"{any_app.namespace}-{name}"}, {"name": f"dash-{name}"}

    for name in ("prod", "staging"):
        any_app.stack(*environment(name), name=any_app.namespace, env=old)
    for name in ("staging", "prod", "staging"):
        assert not any_app.stack(*environment(name), name=any_app.namespace, prune=True)["changed"]
