import pytest

from ansible_collections.chartlayers.helm.plugins.module_utils._ansible.extra_args import absorb_extra_args
from ansible_collections.chartlayers.helm.plugins.module_utils._base.errors import Failure
from ansible_collections.chartlayers.helm.plugins.module_utils._model.clock import duration


def absorb(*words):
    return absorb_extra_args({"override_files": ["/first"], "set_values": None, "extra_args": list(words)})


def test_known_flags_become_options_and_the_rest_stay_in_order():
    options = absorb(
        *("--timeout", "1800", "--description", "text", "--set-string=a=b", "-f", "/second"),
        *("--atomic", "--wait=false", "--debug", "--wait=legacy"),
    )
    assert options == {
        "timeout": "1800",
        "override_files": ["/first", "/second"],
        "set_values": [{"value": "a=b", "value_type": "string"}],
        "rollback_on_failure": True,
        "wait": False,
        "extra_args": ["--description", "text", "--wait=legacy"],
    }


@pytest.mark.parametrize("words", ["-nshop -f/a", "-n=shop -f=/a", "-in shop -if/a", "--namespace shop --values=/a"])
def test_every_spelling_of_a_short_flag_is_known(words):
    options = absorb(*words.split())
    assert (options["namespace"], options["override_files"], options["extra_args"]) == ("shop", ["/first", "/a"], [])


@pytest.mark.parametrize(
    ("word", "advice"),
    [
        ("--set-strng=a=b", "no flag --set-strng. In"),
        ("--dry-run=server", "--check"),
        ("--kube-context=x", "context"),
        ("--set", "no value"),
        ("--set a", "own list"),
    ],
)
def test_flags_that_would_bypass_the_engine_are_refused(word, advice):
    with pytest.raises(Failure, match=advice):
        absorb(word)


@pytest.mark.parametrize(("given", "seconds"), [(1800, 1800), ("0", 0), ("1.5M", 90), (" 1h30m ", 5400), ("5m0s", 300)])
def test_durations(given, seconds):
    assert duration(given, "timeout") == seconds


@pytest.mark.parametrize("given", ["", "-1", "5 m", "1d", True, "m"])
def test_what_is_not_a_duration_is_refused(given):
    with pytest.raises(Failure, match="not a duration"):
        duration(given, "timeout")
