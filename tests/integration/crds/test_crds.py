"""CRDs come first, stay current, and are never deleted."""

import pytest

from tests.support.releases import DEPLOYMENT, HOLD, crd, hook, widget

SUBCHART = "apiVersion: v2\nname: sub\nversion: 1.0.0\n"


def definition(app, kind="widget"):
    return app.cluster.get("crd", f"{kind}s.{app.group}")


def widget_uid(app):
    assert "deletionTimestamp" not in definition(app)["metadata"]
    return app.uid(f"widgets.{app.group}", "own")


def make_own_widget(app):
    app.kubectl("wait", "--for=condition=Established", f"crd/widgets.{app.group}")
    app.kubectl("create", "-f-", input=widget(app.group, "own"))
    return widget_uid(app)


@pytest.mark.parametrize("place", ["crds/", "templates/", "charts/sub/crds/", "hook"])
@pytest.mark.matrix_only(helm=3)
def test_crd_comes_before_the_objects_and_hooks_that_use_it(app, place):
    text = crd(app.group, annotations="{helm.sh/hook: crd-install}" if place == "hook" else "{}")
    app.make_chart({"charts/sub/Chart.yaml": SUBCHART, place.replace("hook", "templates/") + "crd.yaml": text})
    app.add(one=widget(app.group), early=widget(app.group, "early", annotations="{helm.sh/hook: pre-install}"))
    preview = app(check=True, diff=True, diff_detail="full")
    assert (len(preview["diff"][1:]), definition(app)) == (4, None)
    app()
    assert {each["metadata"]["name"] for each in app.get(f"widgets.{app.group}")["items"]} == {"one", "early"}
    assert not app()["changed"]
    uid = make_own_widget(app)
    assert app(state="absent")["kept_crds"] == [f"widgets.{app.group}"]
    assert (widget_uid(app), app.get(f"widgets.{app.group}", "one")) == (uid, None)


@pytest.mark.matrix_only(helm=3)
def test_conditions_are_respected_and_disable_hooks_keeps_crd_install(app):
    hooked = crd(app.group, annotations='{"helm.sh/hook": "crd-install"}')
    files = {"charts/sub/Chart.yaml": SUBCHART, "charts/sub/crds/crd.yaml": crd(app.group, kind="Gadget")}
    app.add(crd="{{ if .Values.wanted }}\n" + hooked + "{{ end }}", hook=hook("pre-upgrade"))
    app.make_chart(files, dependencies=[{"name": "sub", "version": "1.0.0", "condition": "sub.enabled"}])
    app(values={"sub": {"enabled": False}})
    assert (definition(app), definition(app, "gadget")) == (None, None)
    app(values={"sub": {"enabled": True}, "wanted": True}, disable_hooks=True)
    assert definition(app)
    assert definition(app, "gadget")
    assert app.get("configmap", "pre-upgrade") is None


@pytest.mark.matrix_only(helm=3)
def test_chart_with_a_templated_crd_stays_an_ordinary_release(app):
    literal = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: literal}\ndata:\n  a: |\n    {{ `{{ x }}` }}\n"
    gated = f'{{{{ if .Capabilities.APIVersions.Has "{app.group}/v1" }}}}\n{widget(app.group)}{{{{ end }}}}'
    app.make_chart({"templates/NOTES.txt": "Hello from {{ .Release.Name }} 🚀"})
    app.add(mixed=f"{crd(app.group)}---\n{literal}", gated=gated)
    app(values={"a": 1})
    assert app.get("configmap", "literal")["data"] == {"a": "{{ x }}\n"}
    assert app.get(f"widgets.{app.group}", "one")
    assert "Hello from app 🚀" in app.helm("get", "notes", "app").stdout
    assert app.helm("get", "values", "app", "-o", "json").stdout.strip() == '{"a":1}'
    app(values={"a": 2})
    app.helm("rollback", "app", "1")
    assert app.seen() == {"a": 1}
    app.helm("upgrade", "app", app.chart, "--set", "a=3")
    assert app.seen() == {"a": 3}


@pytest.mark.matrix_only(helm=4)
def test_crds_are_upgraded_unless_a_stored_version_would_go(app):
    def ship(*versions, **options):
        app.make_chart({"crds/crd.yaml": crd(app.group, versions)})
        result = app(**options)
        return result, [version["name"] for version in definition(app)["spec"]["versions"]]

    app.make_chart({"crds/crd.yaml": crd(app.group)})
    app(crds="skip")
    assert definition(app) is None
    assert ship("v1", crds="create")[1] == ["v1"]
    assert ship("v1", "v2", crds="create")[1] == ["v1"]
    assert ship("v1", "v2")[1] == ["v1", "v2"]
    refused, versions = ship("v2", fails=True)
    assert "drops the stored version v1" in refused["msg"]
    assert (versions, len(app.history())) == (["v1", "v2"], 4)


@pytest.mark.matrix_only(helm=3)
def test_upgrade_moves_resources_off_a_version_that_is_no_longer_served(app):
    app.add(crd=crd(app.group), one=widget(app.group))
    app()
    uid = app.uid(f"widgets.{app.group}", "one")
    unserved = crd(app.group, ("v1", "v2")).replace("served: true", "served: false", 1)
    app.add(crd=unserved, one=widget(app.group, version="v2"))
    app()
    assert app.uid(f"widgets.v2.{app.group}", "one") == uid


@pytest.mark.matrix_only(helm=4)
def test_large_crd_that_two_releases_ship(app):
    filler = ", ".join(f"p{n}: {{type: string, description: '{hash(str(n))}{'x' * 150}'}}" for n in range(2500))
    app.add(crd=crd(app.group).replace("type: object,", f"type: object, properties: {{{filler}}},"))
    app.module("helm_stack", {"releases": [app.options(name="a"), app.options(name="b")], "parallel": 2})
    assert len(definition(app)["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]) == 2500
    app(name="a", state="absent")
    assert not app(name="b")["drift"]


@pytest.mark.parametrize("how", ["upgrade", "uninstall", "rollback", "prune"])
@pytest.mark.matrix_only(helm=4)
def test_templated_crd_of_a_plain_helm_release_survives(app, how):
    app.add(crd="{{ if not .Values.without }}\n" + crd(app.group) + "{{ end }}", hold=HOLD)
    app.helm("install", "app", app.chart, "--create-namespace")
    uid = make_own_widget(app)
    stack = {"name": "crds", "prune": True, "releases": [app.options()]}
    assert not app.module("helm_stack", stack)["changed"]
    if how == "prune":
        result = app.module("helm_stack", {**stack, "releases": [app.options(name="b", values={"without": 1})]})
        result = result["releases"][-1]
    elif how == "rollback":
        values = {"without": True, "hold": "post-upgrade"}
        result = app(values=values, rollback_on_failure=True, timeout=2, fails=True)
        assert result["status"] == "deployed"
    else:
        result = app(values={"without": True}, state="absent" if how == "uninstall" else "present")
    assert (result["kept_crds"], widget_uid(app)) == ([f"widgets.{app.group}"], uid)


@pytest.mark.matrix_only(helm=3)
def test_rollback_keeps_a_crd_that_the_failed_revision_brought(app):
    app()
    app.add(crd=crd(app.group), deployment=DEPLOYMENT)
    assert app(rollback_on_failure=True, timeout=2, fails=True)["status"] == "deployed"
    assert "deletionTimestamp" not in definition(app)["metadata"]


@pytest.mark.matrix_only(helm=3)
def test_deleted_crd_is_drift_and_does_not_block_the_release(app):
    app.add(crd=crd(app.group), one=widget(app.group))
    app()
    app.kubectl("delete", "crd", f"widgets.{app.group}")
    assert "CustomResourceDefinition" in {each["kind"] for each in app()["drift"]}
    app(drift="repair")
    assert app.get(f"widgets.{app.group}", "one")
    app.kubectl("delete", "crd", f"widgets.{app.group}")
    assert app(state="absent")["status"] == "absent"


def test_computed_crd_install_hook_is_not_dropped_in_silence(app):
    app.add(crd=crd(app.group, annotations="{{ toJson .Values.notes }}"))
    assert "Helm would drop" in app(values={"notes": {"helm.sh/hook": "crd-install"}}, fails=True)["msg"]
