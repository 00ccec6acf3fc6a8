"""No value stands on a command line of Helm, where every user of the machine could read it."""

import pytest

from tests.support.sites import write
from tools import provision

pytestmark = pytest.mark.helm(4)

PRINTED = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: printed}\ndata: {size: {{ quote .Values.size }}}\n"


def test_set_options_reach_the_chart_but_no_command_line(any_app, tmp_path):
    log = tmp_path / "commands"
    spy = write(tmp_path / "bin" / "helm", f'#!/bin/sh\necho "$@" >> {log}\nexec {any_app.real_helm.path} "$@"\n')
    spy.chmod(0o755)
    any_app.add(printed=PRINTED)
    settings = [{"value": "db.word=hush-1,size=10000000"}, {"value": 'list=["hush-2"]', "value_type": "json"}]
    options = {"binary_path": spy, "set_values": settings}
    flags = ["--set-string", "a=hush-3", "--set-literal=b=hush,4"]

    any_app(**options)
    any_app(**options, extra_args=flags, diff=True)
    any_app.module("values_info", {**options, "chart": any_app.chart, "extra_args": flags})
    any_app.module("images_info", {**options, "chart": any_app.chart})
    release = {"name": "app", "chart": any_app.chart, "set_values": settings, "extra_args": flags}
    any_app.module(
        "bundle_build",
        {"binary_path": spy, "crane_path": provision.crane(), "dest": tmp_path / "bundle", "releases": [release]},
    )

    expected = {"db": {"word": "hush-1"}, "size": 10000000, "list": ["hush-2"], "a": "hush-3", "b": "hush,4"}
    assert any_app.seen() == expected
    assert any_app.get("configmap", "printed")["data"] == {"size": "10000000"}
    assert {"template", "install", "upgrade"} <= {line.split()[0] for line in log.read_text().splitlines()}
    assert "hush" not in log.read_text()
