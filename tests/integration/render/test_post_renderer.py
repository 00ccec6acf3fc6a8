"""What a post-renderer puts out is an input of the release, whatever files it reads."""

import json

import pytest

from tests.support.releases import SETTINGS, hook

CHANGEABLE = """apiVersion: v1
kind: ConfigMap
metadata: {name: changeable}
data:
  text: "plain {{ randAlphaNum 12 }} {{ now | unixEpoch }}"
  first: {{ lookup "v1" "ConfigMap" .Release.Namespace "changeable" | empty | quote }}
"""
RANDOM = SETTINGS.replace("data: {", "data: {random: {{ randAlpha 12 | quote }}, ")


def post_renderer(app, folder, script):
    """Returns the options that pass the release through a shell script."""
    plugin = folder / "plugins" / "patch"
    plugin.mkdir(parents=True)
    program = plugin / "run"
    program.write_text(f"#!/bin/sh\n{script}\n")
    program.chmod(0o755)
    if app.real_helm.major == 3:
        return {"post_renderer": program}
    facts = {"apiVersion": "v1", "type": "postrenderer/v1", "name": "patch", "version": "1.0.0"}
    runtime = {"runtime": "subprocess", "runtimeConfig": {"platformCommand": [{"command": str(program)}]}}
    (plugin / "plugin.yaml").write_text(json.dumps({**facts, **runtime}))
    return {"post_renderer": "patch", "env": {"HELM_PLUGINS": plugin.parent}}


@pytest.mark.matrix_only(helm=4)
def test_an_edit_of_a_file_that_it_reads_is_an_upgrade_and_a_random_value_is_none(app, tmp_path):
    patch = tmp_path / "patch.sed"
    options = post_renderer(app, tmp_path, f"sed -f {patch}")
    app.add(changeable=CHANGEABLE)
    for script, word in (("s/plain/one/", "one"), ("s/plain/two/", "two"), ("", "plain")):
        patch.write_text(script)
        assert app(**options)["changed"]
        assert app.get("configmap", "changeable")["data"]["text"].split()[0] == word
        assert not app(**options)["changed"]
    patch.write_text("# a comment\n")
    assert not app(**options)["changed"]


@pytest.mark.helm(3)
def test_what_it_draws_at_random_is_no_change(any_app, tmp_path):
    patch = tmp_path / "patch.sed"
    patch.write_text("s/plain/one/")
    options = post_renderer(any_app, tmp_path, f"sed -e s/process/p$$/ -f {patch}")
    any_app.add(text="apiVersion: v1\nkind: ConfigMap\nmetadata: {name: text}\ndata: {a: plain, b: process}\n")
    any_app(**options)
    assert not any_app(**options)["changed"]
    patch.write_text("s/plain/two/")
    assert any_app(**options)["reasons"] == ["the post-renderer's output changed"]
    assert any_app.get("configmap", "text")["data"]["a"] == "two"


@pytest.mark.helm(3)
def test_a_revision_that_does_not_hold_its_input_is_compared_with_a_render(any_app, tmp_path):
    """Earlier versions gave Helm the user's chart and the post-renderer, and labelled the record as we still do."""
    patch = tmp_path / "patch.sed"
    patch.write_text("s/plain/one/")
    options = {**post_renderer(any_app, tmp_path, f"sed -f {patch}"), "values": {"a": "plain"}}
    any_app.add(settings=RANDOM)
    any_app(**options)
    labels = any_app.get("secret", "sh.helm.release.v1.app.v1")["metadata"]["labels"]
    ours = ",".join(f"{key}={value}" for key, value in labels.items() if key.startswith("chartlayers.helm/"))
    any_app.helm("uninstall", "app")
    flags = ("--set=a=plain", f"--labels={ours}", f"--post-renderer={options['post_renderer']}")
    any_app.helm("install", "app", any_app.chart, *flags)
    assert not any_app(**options)["changed"]
    patch.write_text("s/plain/two/")
    assert any_app(**options)["revision"] == 2
    assert any_app.seen() == {"a": "two"}


@pytest.mark.helm(4)
def test_helm_4_takes_a_program_by_its_path_or_its_name_and_shows_it_no_hooks(any_app, environment, tmp_path):
    post_renderer(any_app, tmp_path, 'sed -e "s/plain/$1/" -e s/post-install/post-upgrade/')
    program = tmp_path / "plugins" / "patch" / "run"
    any_app.add(hook=hook("post-install"))
    env = {"PATH": f"{program.parent}:{environment['PATH']}"}
    for name, word in ((program, "one"), ("run", "two")):
        options = {"post_renderer": name, "extra_args": ["--post-renderer-args", word], "values": {"a": "plain"}}
        assert any_app(**options, env=env)["changed"]
        assert any_app.seen() == {"a": word}
    assert any_app.get("configmap", "post-install")
    assert not any_app(**options, env=env)["changed"]


@pytest.mark.matrix_only(helm=4)
def test_output_without_objects_is_refused_before_any_write(app, tmp_path):
    script = tmp_path / "script"
    script.write_text("cat")
    options = post_renderer(app, tmp_path, f". {script}")
    app.add(hook=hook("post-install"))
    app(**options, values={"a": "one"})
    for broken in ("cat >/dev/null; missing-tool build | cat", "cat >/dev/null; echo '# nothing'"):
        script.write_text(broken)
        assert "produced empty output" in app(**options, values={"a": "two"}, fails=True)["msg"]
    assert (app.seen(), app.history()) == ({"a": "one"}, ["deployed"])


@pytest.mark.helm(3)
def test_an_error_that_quotes_its_input_shows_no_spelling_of_a_secret(any_app, tmp_path):
    options = post_renderer(any_app, tmp_path, "cat >&2; exit 1")
    data = "{a: {{ b32enc .Values.word | quote }}, b: {{ sha1sum .Values.word | quote }}, c: turquoise}"
    any_app.add(spelt=f"apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: spelt}}\ndata: {data}\n")
    message = any_app(**options, values={"word": "correct-horse"}, secret_values=["correct-horse"], fails=True)["msg"]
    assert '{a: "********", b: "********", c: turquoise}' in message
