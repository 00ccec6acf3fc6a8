"""An object that a chart gives twice is refused only where plain Helm would fail halfway."""

import pytest


def config_map(name, policy=None):
    hook = f"helm.sh/hook: pre-install, helm.sh/hook-delete-policy: {policy}" if policy else ""
    return f"apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: {name}, annotations: {{{hook}}} }}\n"


def chart_of(app, *objects):
    return app.make_chart({"templates/all.yaml": "---\n".join(objects)})


@pytest.mark.helm(3)
def test_helm_3_gets_a_repeated_object_only_if_it_need_not_create_it_twice(any_app):
    app, replacing = any_app, config_map("hook", "before-hook-creation")
    twice = [config_map("same")] * 2 + [config_map("late", "hook-succeeded")] * 2 + [replacing] * 2
    message = app(chart=chart_of(app, *twice, config_map("hook")), fails=True)["msg"]
    assert [f"/{name} twice" in message for name in ("same", "late", "hook")] == [True] * 3
    app(chart=chart_of(app, config_map("same"), replacing, replacing))
    assert "/new twice" in app(chart=chart_of(app, config_map("new"), config_map("new")), fails=True)["msg"]
    app(chart=chart_of(app, config_map("same"), config_map("same")))
    assert app.history() == ["superseded", "deployed"]


@pytest.mark.helm(4)
def test_server_side_apply_deploys_a_repeated_object(any_app):
    app = any_app
    app(chart=chart_of(app, config_map("same"), config_map("same")))
    assert app.history() == ["deployed"]
