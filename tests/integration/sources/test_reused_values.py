"""Reused values are those that plain Helm would keep, and a repeat is ok."""

import json
from pathlib import Path

import pytest

from tests.support.releases import HOLD, SETTINGS, eventually
from tests.support.sites import write

pytestmark = pytest.mark.helm(3)

FIRST = {"kept": 1, "map": {"old": 1, "both": 1}, "list": ["a", "b"], "nulled": None, "emptied": ""}
WAYS = {
    "reuse": ({"reuse_values": True}, ["--reuse-values"]),
    "reset-then-reuse": ({"reset_then_reuse_values": True, "reset_values": False}, ["--reset-then-reuse-values"]),
    "reset": ({"reset_values": True}, ["--reset-values"]),
    "no-flag": ({"reset_values": False}, []),
}


@pytest.mark.matrix_only(helm=3)
def test_each_way_gives_what_plain_helm_gives(app, tmp_path):
    app.make_chart({"values.yaml": "default: old\nnulled: {a: 1, b: 1}\nemptied: {a: 1, b: 1}\n"})
    first = write(tmp_path / "first.json", json.dumps(FIRST))
    app.stack(*({"name": name, "values": FIRST} for name in WAYS))
    for name in WAYS:
        app.helm("install", f"plain-{name}", app.chart, "-f", first)
    app.make_chart({"values.yaml": "default: new\nnulled: {a: 1, b: 1}\nemptied: {a: 1, b: 1}\n"}, version="2.0.0")
    change = ["--set", "map.both=2,list[1]=c,nulled.a=2,emptied.a=2"]
    entries = [{"name": name, **options, "extra_args": change} for name, (options, _) in WAYS.items()]
    app.stack(*entries)
    for name, (_, flags) in WAYS.items():
        app.helm("upgrade", f"plain-{name}", app.chart, *flags, *change)
        assert app.seen(name) == app.seen(f"plain-{name}"), name
    reused = {"default": "old", "kept": 1, "map": {"old": 1, "both": 2}, "list": [None, "c"]}
    assert app.seen("reuse") == {**reused, "nulled": {"a": 2}, "emptied": {"a": 2}}
    assert not app.stack(*entries)["changed"]
    assert not app(name="no-flag", reset_values=False, extra_args=change)["changed"]
    app(name="reuse", reset_then_reuse_values=True, reset_values=False, extra_args=change)
    assert app.seen("reuse")["default"] == "new"


def test_first_install_of_an_umbrella_is_ok_when_repeated(any_app, make_chart):
    sub = {"Chart.yaml": "apiVersion: v2\nname: sub\nversion: 1.0.0\n", "values.yaml": "a: 1\n"}
    files = {f"charts/sub/{path}": text for path, text in sub.items()}
    make_chart({**files, "templates/settings.yaml": SETTINGS}, dependencies=[{"name": "sub", "version": "1.0.0"}])
    assert [any_app(reuse_values=True, reset_values=False, values={"b": 1})["changed"] for _ in range(2)] == [
        True,
        False,
    ]
    assert not any_app(reset_values=False)["changed"]
    assert "cannot reuse" in any_app(name="split", split=True, reuse_values=True, reset_values=False, fails=True)["msg"]


def test_reused_values_are_explained_and_stay_secret(any_app):
    any_app(values={"note": "hush-hush", "size": 1}, secret_keys=["note"])
    result = any_app(extra_args=["--reuse-values"], values={"size": 2}, diff=True)
    assert any_app.seen() == {"note": "hush-hush", "size": 2}
    (stored,) = any_app.module("release_info", {"namespace": any_app.namespace})["releases"]
    assert stored["values"] == {"note": "********", "size": 2}
    about = {"name": "app", "namespace": any_app.namespace, "chart": any_app.chart}
    explained = any_app.module(
        "values_info", {**about, "reuse_values": True, "reset_values": False, "values": {"size": 3}}
    )
    assert {each["key"]: each["layer"] for each in explained["origins"]} == {"note": "reused values", "size": "values"}
    assert "hush-hush" not in json.dumps([result, explained, any_app(values={"size": 2}, diff=True)])


def test_values_of_a_run_that_held_the_lock_are_reused_too(any_app):
    any_app.add(hold=HOLD)
    any_app(values={"first": 1})
    holder = any_app.start(values={"first": 1, "second": 2, "hold": "pre-upgrade"})
    any_app.await_hold()
    waiter = any_app.start(reuse_values=True, reset_values=False, values={"third": 3, "hold": ""})
    copies = Path(any_app.module.env["TMPDIR"])
    eventually(lambda: any(b"third" in each.read_bytes() for each in copies.glob("*/*/values.yaml")))  # it has planned
    any_app.finish_job()
    for process in (holder, waiter):
        any_app.module.finish(process)
    assert any_app.seen() == {"first": 1, "second": 2, "third": 3, "hold": ""}
