"""What results and `release_info` show of a release's secrets, and what its record remembers of them."""

import base64
import json

import pytest

from tests.support.sites import write

pytest_plugins = ["tests.support.sops"]
pytestmark = pytest.mark.helm(4)

MASK = "********"
BLOOM = "200000000000010000000000000000000020200000000000000840000000"  # version 1.1.0 wrote it for db.word and users.0
SECRET = """apiVersion: v1
kind: Secret
metadata: {name: db}
data:
  whole: {{ b64enc .Values.whole }}
  encoded: {{ .Values.encoded }}
stringData:
  url: db://anna:{{ urlquery .Values.part }}@db/{{ .Values.short }}
  number: {{ quote .Values.number }}
"""
REACHING = {"whole": "correct-horse", "encoded": "c3RhcGxlLXdvcmQ=", "part": "bat/tery&", "short": "x7", "number": 4711}


def stored_values(app):
    (release,) = app.module("release_info", {"namespace": app.namespace})["releases"]
    return release["values"]


def test_a_deployment_returns_no_value_and_release_info_masks_those_that_reach_a_secret(any_app):
    any_app.make_chart({"templates/secret.yaml": SECRET, "templates/NOTES.txt": "Log in with {{ .Values.part }}."})
    values = {**REACHING, "colour": "turquoise", "size": 2}
    results = [any_app(values=values), any_app(values=values), any_app.stack({"name": "app", "values": values})]
    assert any_app.seen() == values
    assert [each for each in ("horse", "c3RhcGxl", "tery", "turquoise") if each in json.dumps(results)] == []
    assert stored_values(any_app) == {**values, **dict.fromkeys(REACHING, MASK)}
    diff = json.dumps(any_app(values={**values, "whole": "another-horse"}, check=True, diff=True))
    assert ("horse" in diff, "turquoise" in diff) == (False, True)


def test_a_vault_value_that_equals_a_name_leaves_the_name_in_the_result(any_app):
    database = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: app-postgres}\n"
    any_app.make_chart({"templates/db.yaml": database}, name="shop", version="1.2.3", appVersion="seven")
    names = ["shop", "1.2.3", "seven", "store", "postgres", any_app.namespace]
    options = {"name": "store", "chart": any_app.chart.with_name("shop"), "secret_values": [*names, "correct-horse"]}
    result = any_app(**options, diff=True)
    assert (result["chart"], result["chart_version"], result["app_version"]) == ("shop", "1.2.3", "seven")
    assert ("/app-postgres" in json.dumps(result["diff"]), MASK in json.dumps(result)) == (True, False)
    any_app.make_chart({"templates/no.yaml": "{{ fail .Values.word }}"}, name="shop")
    message = any_app(**options, values={"word": "correct-horse"}, fails=True)["msg"]
    assert (f"Release {any_app.namespace}/store" in message, "horse" in message) == (True, False)


def test_control_characters_of_a_chart_or_a_key_stay_text(any_app, tmp_path):
    forged = "a\x1b[2J\u202e\nNo release changes."
    any_app()
    file = write(tmp_path / "site.yaml", json.dumps({forged: forged}))
    result = any_app(override_files=[file], diff=True, save_plan=tmp_path / "plan.json")
    printed = [text for entry in result["diff"] for text in entry.values()]
    assert r"a\x1b[2J\u202e\nNo release changes." in result["diff"][0]["prepared"]
    any_app.add(refusing="{{ fail .Values.why }}")
    printed += [*result["plan"]["summary"], any_app(values={"why": forged}, fails=True)["msg"]]
    lines = "\n".join(printed).split("\n")
    assert [line for line in lines if "\x1b" in line or "\u202e" in line or line.startswith("No release")] == []
    assert "No release changes." in printed[-1]


@pytest.mark.matrix_only(helm=4)
def test_many_secret_keys_are_remembered_exactly_through_helm_by_hand(app):
    secret, plain = ({f"k{number}": f"{kind}-{number}" for number in range(100)} for kind in ("hush", "open"))
    expected = {"a": dict.fromkeys(secret, MASK), "b": plain}
    app(values={"a": secret, "b": plain}, secret_keys=["a"])
    assert stored_values(app) == expected
    app.helm("upgrade", "app", app.chart, "--reuse-values", "--set", "size=2")
    assert stored_values(app) == {**expected, "size": 2}
    app(values={"a": {"k0": "public", "k1": "private"}}, secret_keys=["a.k1"])
    assert stored_values(app) == {"a": {"k0": "public", "k1": MASK}}
    app.helm("rollback", "app", "1")
    assert stored_values(app) == expected


@pytest.mark.matrix_only(helm=4)
def test_a_file_that_is_encrypted_later_becomes_secret_without_a_revision(app, sops, tmp_path):
    file = write(tmp_path / "site.yaml", "note: correct-horse\n")
    for size in (1, 2):
        app(override_files=[file], values={"size": size})
    sops.encrypt(file, file.read_text())
    result = app(override_files=[file], values={"size": 2}, sops_path=sops.path, env=sops.key)
    assert (result["changed"], app.history()) == (False, ["superseded", "deployed"])
    assert stored_values(app) == {"note": MASK, "size": 2}
    shown = {"check": True, "diff": True, "diff_detail": "full"}
    for later in (app(state="absent", **shown), app(reuse_values=True, values={"size": 3}, **shown)):
        assert ("ConfigMap" in json.dumps(later), "horse" in json.dumps(later)) == (True, False)
    app.helm("rollback", "app", "1")
    assert stored_values(app) == {"note": MASK, "size": 1}


def test_a_key_that_becomes_secret_with_an_upgrade_is_secret_in_earlier_revisions_too(any_app):
    any_app(values={"note": "correct-horse"})
    any_app(values={"note": "correct-horse", "size": 2}, secret_keys=["note"])
    any_app.helm("rollback", "app", "1")
    assert stored_values(any_app) == {"note": MASK}


def test_the_secret_keys_that_an_earlier_version_recorded_stay_secret(any_app):
    values = {"db": {"word": "correct-horse", "user": "anna"}, "note": "staple"}
    any_app.helm(
        "install",
        "app",
        any_app.chart,
        "--create-namespace",
        f"--set-json=db={json.dumps(values['db'])}",
        "--set=note=staple",
        f"--labels=chartlayers.helm/secret-keys={BLOOM}",
    )
    assert stored_values(any_app) == {**values, "db": {"word": MASK, "user": "anna"}}
    assert not any_app(values=values, secret_keys=["note"])["changed"]
    assert stored_values(any_app) == {"db": {"word": MASK, "user": "anna"}, "note": MASK}


def test_notes_that_an_earlier_version_stored_rendered_show_no_spelling_of_a_secret(any_app):
    rendered = base64.b64encode(b"Log in with esroh-tcerroc.").decode()
    any_app.make_chart({"templates/NOTES.txt": f'{{{{ b64dec "{rendered}" }}}}'})
    any_app.helm("install", "app", any_app.chart, "--create-namespace", "--set=password=correct-horse")
    (release,) = any_app.module("release_info", {"namespace": any_app.namespace})["releases"]
    assert (MASK in release["notes"], "esroh" in release["notes"]) == (True, False)
