"""Notes survive in labels, and revisions are joined into runs in their true order."""

import re

import pytest

from ansible_collections.chartlayers.helm.plugins.module_utils._ansible.recording import author_of
from ansible_collections.chartlayers.helm.plugins.module_utils._ansible.run_report import run_report
from ansible_collections.chartlayers.helm.plugins.module_utils._base.errors import Failure
from ansible_collections.chartlayers.helm.plugins.module_utils._model import stamp
from ansible_collections.chartlayers.helm.plugins.module_utils._model.clock import timestamp_of
from ansible_collections.chartlayers.helm.plugins.module_utils._model.record import History, Key, Record
from ansible_collections.chartlayers.helm.plugins.module_utils._model.run_note import (
    Author,
    Position,
    RunFacts,
    RunNote,
    maker_of,
)
from ansible_collections.chartlayers.helm.plugins.module_utils._runs.past import past_runs, with_liveness
from ansible_collections.chartlayers.helm.plugins.module_utils._runs.undo import changes_at_stake
from ansible_collections.chartlayers.helm.plugins.plugin_utils._runs_table import newest_runs_table, runs_table


def note(run, revision, started=0, **facts):
    known = RunFacts(run, Author(user="ada"), None, started, "holder", 1)._replace(**facts)
    return RunNote(known, revision, "upgrade", started, chart="app-1.0.0")


def record(name, revision, labels, status="deployed", created=0):
    helms = {"name": name, "version": str(revision), "status": status}
    metadata = {"namespace": "shop", "creationTimestamp": timestamp_of(created), "labels": {**helms, **labels}}
    return Record({"metadata": metadata})


def runs_in(*records):
    histories = {each.key: History(tuple(x for x in records if x.key == each.key)) for each in records}
    return past_runs(histories, histories.keys())


def ordered(*revisions):
    """Each revision is a release, a number, a run and the time at which that started."""
    runs = runs_in(*(record(name, n, note(run, n, started).labels()) for name, n, run, started in revisions))
    return "".join(each.id for each in runs)


def test_any_text_survives_in_valid_labels():
    author = Author(user="DOMAIN\\Åsa Ödman", record={"a b": "x\n\0\U0001f600\ud800" * 40, "": "null"})
    given = note("a", 3, author=author, removed=(Key("shop", "db"),))
    assert all(re.fullmatch(r"\w([\w.]{0,61}\w)?", value, re.ASCII) for value in given.labels().values())
    given = given._replace(position=Position(700, 2**700 - 1))
    assert maker_of(record("app", 3, given.labels())) == given


@pytest.mark.parametrize("damage", [{"run.a": "3.99"}, {"run.a": "3"}, {"run.a.0": "AAAA"}, {"run.a.1": "0"}])
def test_damaged_note_counts_as_none(damage):
    labels = {**note("a", 3).labels(), **{f"chartlayers.helm/{name}": value for name, value in damage.items()}}
    assert maker_of(record("app", 3, labels)) is None


def test_revision_numbers_outrank_the_clock():
    assert ordered(("db", 1, "a", 50), ("db", 2, "b", 10), ("web", 1, "b", 10), ("api", 1, "c", 60)) == "cba"


def test_runs_that_crossed_each_other_are_both_listed_once():
    assert ordered(("db", 1, "a", 1), ("db", 2, "b", 2), ("web", 1, "b", 2), ("web", 2, "a", 1)) == "ba"


def test_revision_of_an_earlier_version_is_not_called_made_by_hand():
    ours = {**stamp.Stamp(1, stamp.Fingerprint("a", "b", "c")).labels(), stamp.ACTION: "install"}
    adopted = stamp.Stamp(4, stamp.Fingerprint("a", "b", "c")).labels()
    back = {**ours, stamp.CLAIM: "pending-rollback.3"}
    runs = runs_in(*(record("app", n, labels) for n, labels in enumerate([ours, ours, back, adopted], 1)))
    assert [each.kind for each in runs[::-1]] == ["unrecorded", "by hand", "unrecorded", "by hand"]


def test_rollback_by_hand_does_not_take_the_note_that_a_killed_run_left_on_its_target():
    left = {**note("a", 3)._replace(target=1).labels(), stamp.CLAIM: "pending-rollback.3"}
    assert [runs_in(record("app", 3, left, created=x))[0].kind for x in (2, 600)] == ["deployment", "by hand"]


def test_table_says_what_a_killed_run_did_not_finish():
    killed = note("a", 2, releases=3, removed=(Key("shop", "old"),))
    runs = with_liveness(runs_in(record("db", 2, {**killed.labels(), stamp.UNPROVEN: "2"})), {"holder": False})
    assert [" ".join(line.split()) for line in runs_table(list(map(run_report, runs)))[1:]] == [
        "a 1970-01-01 00:00:00 ada interrupted db 2 upgrade app-1.0.0: gates not passed",
        "old - uninstall planned",
        "2 more - not started, or no longer stored",
    ]


@pytest.mark.parametrize(
    ("holders", "later", "outcome"),
    [
        ({"holder": True}, ("db", "own"), "running"),
        ({"holder": False}, None, "interrupted"),
        ({}, ("db", "other"), "interrupted"),
        ({}, ("web", "own"), "interrupted"),
        ({}, ("web", "other"), "running or interrupted"),
        ({"another": False}, None, "running or interrupted"),
    ],
)
def test_run_without_an_end_is_interrupted_only_if_something_shows_that(holders, later, outcome):
    records = [record("db", 1, note("a", 1, author=Author(host="own")).labels())]
    if later:
        records.append(record(later[0], 2, note("b", 2, 5, ended=6, author=Author(host=later[1])).labels()))
    assert list(with_liveness(runs_in(*records), holders))[-1].outcome == outcome


@pytest.mark.parametrize(("goal", "planned", "names"), [("same", 2, ["db"]), ("other", 2, []), ("same", 1, [])])
def test_failing_repeat_takes_back_a_run_that_was_killed_between_two_releases(goal, planned, names):
    killed = note("a", 2, author=Author(rolls_back_all=True), goal="same", releases=planned)
    assert [key.name for key in changes_at_stake(runs_in(record("db", 2, killed.labels())), "b", goal, ())] == names


def test_conversion_by_an_earlier_version_is_not_called_made_by_hand():
    converted = record("app", 2, {})
    converted.__dict__["payload"] = {"info": {"description": "Revision 1 in the APIs now served"}}
    (run,) = map(run_report, runs_in(converted))
    assert (run["type"], run["outcome"], run["changes"][0]["action"]) == ("unrecorded", "succeeded", "convert")


def test_long_history_is_cut_to_its_newest_runs():
    runs = runs_in(*(record("db", n, note(f"r{n}", n, ended=1).labels()) for n in range(1, 31)))
    _, *rows, rest = newest_runs_table(list(map(run_report, runs)))
    assert [row.split()[0] for row in rows] == [f"r{n}" for n in range(30, 10, -1)]
    assert "20 of 30 runs" in rest


def test_secret_in_record_is_masked_before_a_long_text_is_cut():
    warnings = []
    options = {"record": {"text": "x" * 195 + "secret-word" + "x" * 50}, "secret_values": ["secret-word"]}
    text = author_of(options, warnings.append).record["text"]
    assert (len(text), "secre" in text, len(warnings)) == (200, False, 2)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"commit": 1234e56}, "record.commit is not a string"),
        ({"commit": None}, "record.commit is not a string"),
        ({"k" * 64: ""}, "a key of 64 characters"),
        (dict.fromkeys("abcdefghijk", ""), "11 entries"),
    ],
)
def test_record_that_cannot_be_stored_as_written_is_refused(given, message):
    with pytest.raises(Failure, match=message):
        author_of({"record": given}, print)


def test_what_looks_secret_in_a_record_is_masked_as_in_values():
    warnings = []
    given = {"token": "plain-word", "url": "https://ci:plain-word@git.invalid/r", "commit": "4f2a9c1"}
    stored = author_of({"record": given}, warnings.append).record
    assert stored == {"token": "********", "url": "https://ci:********@git.invalid/r", "commit": "4f2a9c1"}
    assert len(warnings) == 2
