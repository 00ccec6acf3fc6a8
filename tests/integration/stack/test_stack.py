"""Many releases: order, checks before the first write, failures, and ownership."""

import pytest

from tests.support.releases import HOLD, SETTINGS, crd, eventually, hook, widget


@pytest.fixture
def stack(app):
    return app.stack


def actions(result):
    return [(each["name"], each["action"]) for each in result["releases"]]


@pytest.mark.matrix_only(helm=4)
def test_releases_go_in_order_across_namespaces_and_leave_in_reverse(app, stack, make_chart):
    operator = make_chart({"crds/crd.yaml": crd(app.group), "templates/x.yaml": SETTINGS}, name="operator")
    seen = f'(lookup "v1" "ConfigMap" "{app.namespace}-ops" "operator").metadata'
    user = {
        "templates/widget.yaml": widget(app.group),
        "templates/check.yaml": f'{{{{ $_ := required "the operator goes first" {seen} }}}}',
    }
    careless = make_chart({**user, "templates/check.yaml": f"{{{{ $_ := {seen}.uid }}}}"}, name="careless")
    early = stack(
        {"name": "user", "chart": careless, "needs": ["operator"]}, {"name": "operator", "chart": operator}, check=True
    )
    assert "can be checked only after" in "".join(early["warnings"])
    releases = (
        {"name": "user", "chart": make_chart(user, name="user"), "needs": ["operator"]},
        {"name": "operator", "chart": operator, "namespace": f"{app.namespace}-ops"},
    )
    assert actions(stack(*releases, check=True)) == [("user", "install"), ("operator", "install")]
    assert app.cluster.get("namespace", app.namespace) is None
    assert actions(stack(*releases)) == [("user", "install"), ("operator", "install")]
    assert app.get(f"widgets.{app.group}", "one")
    assert not stack(*releases)["changed"]

    app.add(hold=HOLD)
    pair = ({"name": "first"}, {"name": "second", "needs": ["first"], "values": {"hold": "pre-delete"}, "timeout": 1})
    stack(*pair)
    blocked = stack(*pair, state="absent", fails=True)
    assert (blocked["releases"][0]["blocked_by"], app.history("first")) == ("second", ["deployed"])
    stack(pair[0], {**pair[1], "disable_hooks": True}, state="absent")
    assert (app.history("first"), app.history("second")) == ([], [])


@pytest.mark.matrix_only(helm=3)
def test_release_starts_as_soon_as_its_own_needs_are_ready(app):
    gate = [{"kind": "ConfigMap", "name": "gate"}]
    releases = [
        app.options(name="slow", wait_for=gate),
        app.options(name="after-slow", needs=["slow"]),
        app.options(name="quick"),
        app.options(name="after-quick", needs=["quick"]),
    ]
    run = app.module.start("helm_stack", {"releases": releases, "parallel": 2})
    eventually(lambda: app.get("configmap", "after-quick"))
    assert app.history("after-slow") == []
    app.kubectl("create", "configmap", "gate")
    assert {action for _, action in actions(app.module.finish(run))} == {"install"}


@pytest.mark.matrix_only(helm=3)
def test_problems_of_the_input_are_reported_together(app, stack):
    message = stack(
        {"name": "a", "needs": ["b"], "override_files": ["/no/a.yaml", "relative.yaml"]},
        {"name": "b", "needs": ["a"], "chart": "/no/chart"},
        {"name": "fine"},
        fails=True,
    )["msg"]
    for problem in ("has a cycle", "/no/a.yaml", "relative.yaml", "/no/chart"):
        assert problem in message
    assert 'names "nobody"' in stack({"name": "a", "needs": ["nobody"]}, fails=True)["msg"]
    assert 'only names "b"' in stack({"name": "a"}, only=["b"], fails=True)["msg"]
    assert "in the stack twice" in stack({"name": "a"}, {"name": "a"}, fails=True)["msg"]
    assert "releases[0] has no option value" in stack({"name": "a", "value": {}}, fails=True)["msg"]
    assert "prune needs name" in stack({"name": "a"}, prune=True, fails=True)["msg"]
    assert app.cluster.get("namespace", app.namespace) is None


def test_problems_of_the_charts_are_reported_together(app, stack, make_chart):
    shared = make_chart({"templates/x.yaml": SETTINGS.replace("{{ .Release.Name }}", "shared")}, name="shared")
    message = stack(
        {"name": "fine"},
        {"name": "broken", "chart": make_chart({"templates/x.yaml": "{{ nope }}"}, name="broken")},
        {"name": "operator", "chart": make_chart({"crds/x.yaml": crd(app.group)}, name="operator")},
        {"name": "unordered", "chart": make_chart({"templates/x.yaml": widget(app.group)}, name="unordered")},
        {"name": "left", "chart": shared},
        {"name": "right", "chart": shared},
        fails=True,
    )["msg"]
    for problem in ("does not render", "provides Widget", f"both claim ConfigMap {app.namespace}/shared"):
        assert problem in message
    assert (app.cluster.get("namespace", app.namespace), app.cluster.get("crd", f"widgets.{app.group}")) == (None, None)


@pytest.mark.matrix_only(helm=4)
def test_failure_skips_its_dependants_and_the_next_run_resumes(app, stack):
    app.add(hold=HOLD, hook=hook("test"))
    others = ({"name": "child", "needs": ["base"]}, {"name": "grandchild", "needs": ["child"]}, {"name": "free"})
    failed = stack({"name": "base", "values": {"hold": "pre-install"}, "timeout": 1}, *others, fails=True)
    assert [each.get("blocked_by") for each in failed["releases"]] == [None, "base", "base", None]
    assert [each["failed"] for each in failed["releases"]] == [True, False, False, False]
    assert f"grandchild were skipped, because {app.namespace}/base failed" in failed["msg"]
    assert (failed["changed"], app.history("free"), app.history("child")) == (True, ["deployed"], [])

    chosen = stack({"name": "base"}, *others, only=["base", "child"])
    assert [action for _, action in actions(chosen)] == ["install", "install", "skipped", "skipped"]
    assert [action for _, action in actions(stack({"name": "base"}, *others))] == ["none", "none", "install", "none"]


@pytest.mark.matrix_only(helm=3)
def test_only_what_this_stack_owns_is_pruned_and_only_when_asked(app, stack):
    name, far, twin = app.namespace, f"{app.namespace}-far", f"{app.namespace}-twin"
    stack({"name": "stays"}, {"name": "leaves", "namespace": far}, name=name)
    stack({"name": "namesake", "namespace": twin}, name=name)
    stack({"name": "foreign"}, name="another")
    app(name="unnamed")

    reported = stack({"name": "stays"}, name=name)
    assert (reported["changed"], reported["orphans"]) == (False, [{"name": "leaves", "namespace": far}])
    assert "no longer wanted" in "".join(reported["warnings"])
    stack({"name": "stays"}, name=name, prune=True, only=["stays"])
    stack(
        {"name": "stays", "wait_for": [{"kind": "Pod", "name": "x"}], "timeout": 0}, name=name, prune=True, fails=True
    )
    assert app.cluster.get("configmap", "leaves", far)

    assert actions(stack({"name": "stays"}, name=name, prune=True)) == [("stays", "none"), ("leaves", "uninstall")]
    assert app.cluster.get("configmap", "leaves", far) is None
    assert app.cluster.get("configmap", "namesake", twin)
    assert app.history("foreign") == app.history("unnamed") == ["deployed"]


@pytest.mark.matrix_only(helm=3)
def test_umbrella_files_give_each_release_its_section_and_the_globals(app, stack, tmp_path):
    (tmp_path / "all.yaml").write_text("global: {zone: east}\na: {size: 1}\nb: {size: 2}\n")
    releases = [{"name": name, "umbrella_files": [tmp_path / "all.yaml"]} for name in "ab"]
    stack(*releases)
    assert app.seen("a") == {"size": 1, "global": {"zone": "east"}}
    (tmp_path / "all.yaml").write_text("global: {zone: east}\na: {size: 1}\nb: {size: 3}\n")
    assert actions(stack(*releases)) == [("a", "none"), ("b", "upgrade")]
