"""An update of a CRD takes nothing from its resources, from other releases, or from its operator."""

import json

import pytest
import yaml

from tests.support.releases import REFUSED, crd, eventually, warnings, widget

pytestmark = pytest.mark.helm(4)

TEXT = {"type": "string"}


def fields(**properties):
    return {"type": "object", "properties": properties}


def definition(app, versions=("v1",), **spec):
    item = yaml.safe_load(crd(app.group, versions))
    for version in item["spec"]["versions"]:
        version["schema"]["openAPIV3Schema"] = fields(spec=fields(**spec))
    return json.dumps(item, indent=1)


def live_fields(app):
    version = app.get("crd", f"widgets.{app.group}")["spec"]["versions"][0]
    return version["schema"]["openAPIV3Schema"]["properties"]["spec"]["properties"]


def create(app, spec):
    app.kubectl("wait", "--for=condition=Established", f"crd/widgets.{app.group}")
    app.kubectl("create", "-f-", input=widget(app.group).replace("{size: 1}", json.dumps(spec)))


def stored(app):
    return app.get(f"widgets.{app.group}", "one")["spec"]


@pytest.mark.matrix_only(helm=4)
def test_older_copy_of_another_release_leaves_the_crd_and_both_are_named(app):
    newer = app.make_chart({"crds/a.yaml": definition(app, ("v1", "v2"), size=TEXT, backup=TEXT, idle=TEXT)}, "newer")
    app.real_helm.run("install", "newer", newer, "--create-namespace", "-n", f"{app.namespace}-far")
    app.kubectl("create", "namespace", app.namespace)
    create(app, {"backup": "daily"})
    before = app.get("crd", f"widgets.{app.group}")["spec"]
    app.make_chart({"crds/a.yaml": definition(app, size=TEXT)})
    for values in ({}, {"a": 1}):
        result = app(values=values)
        assert (app.get("crd", f"widgets.{app.group}")["spec"], stored(app)) == (before, {"backup": "daily"})
        assert [each["kept"] for each in result["held_crds"]] == [["v1.spec.backup", "v1.spec.idle", "v2"]]
        assert f"Release {app.namespace}/app: CustomResourceDefinition widgets" in warnings(result)
        assert f"release {app.namespace}-far/newer ships it too" in warnings(result)
    assert not app(values={"a": 1})["changed"]


def test_own_update_adds_and_drops_fields_but_keeps_those_in_use_at_any_depth(any_app):
    app, rules = any_app, {"type": "array", "items": fields(host=TEXT, path=TEXT)}
    app.add(crd=definition(app, idle=TEXT, rules=rules))
    app()
    create(app, {"rules": [{"host": "a"}, {"path": "/b"}]})
    app.add(crd=definition(app, added=TEXT, rules={"type": "array", "items": fields(host=TEXT)}))
    held = [{"name": f"widgets.{app.group}", "kept": ["v1.spec.rules[].path"], "reason": "existing resources use them"}]
    assert app(check=True)["held_crds"] == app()["held_crds"] == held
    assert (live_fields(app), stored(app)) == (
        {"added": TEXT, "rules": rules},
        {"rules": [{"host": "a"}, {"path": "/b"}]},
    )


def test_conversion_that_an_operator_set_stays(any_app):
    app = any_app
    app.make_chart({"crds/a.yaml": definition(app, size=TEXT)})
    app()
    client = {"service": {"name": "none", "namespace": app.namespace, "port": 443}}
    conversion = {"strategy": "Webhook", "webhook": {"clientConfig": client, "conversionReviewVersions": ["v1"]}}
    app.patch("crd", f"widgets.{app.group}", {"spec": {"conversion": conversion}}, "--field-manager=operator")
    app.make_chart({"crds/a.yaml": definition(app, size=TEXT, added=TEXT)})
    app()
    assert (app.get("crd", f"widgets.{app.group}")["spec"]["conversion"], [*live_fields(app)]) == (
        conversion,
        ["added", "size"],
    )


def test_crd_that_is_being_deleted_is_made_anew_once_it_has_gone(any_app):
    app, name = any_app, f"widgets.{any_app.group}"
    app.make_chart({"crds/a.yaml": crd(app.group)})
    app.kubectl("create", "-f-", input=crd(app.group))
    app.patch("crd", name, {"metadata": {"finalizers": ["example.com/hold"]}})
    app.kubectl("delete", "crd", name, "--wait=false")
    assert "is still being deleted" in app(timeout=1, fails=True)["msg"]
    assert app.history() == []
    run = app.start()
    eventually(lambda: app.get("lease", "chartlayers-app"))
    app.patch("crd", name, {"metadata": {"finalizers": None}})
    app.module.finish(run)
    assert app.uid("crd", name)


@pytest.mark.parametrize("used", [False, True], ids=["unused", "used"])
def test_rollback_to_a_revision_of_plain_helm_takes_no_used_field_from_its_crd(any_app, used):
    app = any_app
    app.add(crd=definition(app, size=TEXT), refused=REFUSED)
    app.helm("install", "app", app.chart, "--create-namespace")
    app.add(crd=definition(app, size=TEXT, backup=TEXT))
    if used:
        app(values={"refuse": "post-upgrade"}, fails=True)
        create(app, {"backup": "daily"})
    result = app(values={"refuse": "post-upgrade"}, rollback_on_failure=True, fails=True)
    assert (result["status"], "backup" in live_fields(app)) == ("failed" if used else "deployed", used)
    assert ("It was not rolled back" in result["msg"]) == used
