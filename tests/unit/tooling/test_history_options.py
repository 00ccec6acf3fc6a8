"""The history tester draws every option that can change what a run writes, and every pair of them."""

import importlib
from pathlib import Path

import pytest

from ansible_collections.chartlayers.helm.plugins.module_utils._ansible.options import STACKED
from tests.histories import arguments, report
from tests.histories.draw import draw
from tests.histories.harmless import HARMLESS_MODULES, HARMLESS_OPTIONS
from tests.histories.history import History, Release, Step
from tests.histories.options import features, pairs, possible_pairs
from tests.histories.run import Outcome, Taken
from tools.layout import ROOT

DRAWN_MODULES = ("helm_install", "helm_stack", "release_rollback", "stack_rollback")


@pytest.fixture(scope="module")
def histories():
    return [draw(seed, 8) for seed in range(360)]


@pytest.fixture(scope="module")
def drawn(histories, tmp_path_factory):
    """The options that the tester really passes, by module. Those of a stack's entries are under "entry"."""
    target = arguments.Target("side", tmp_path_factory.mktemp("inputs"), "renderer", Path.write_text, "sops")
    found = {name: set() for name in (*DRAWN_MODULES, "entry")}
    for step in (step for history in histories[:100] for step in history.steps if step.by_module):
        if step.action == "rollback":
            task = arguments.rollback_task(step, target, 1, ["Secret/named-by-a-refusal"])
        elif step.action == "undo":
            task = arguments.undo_task(step, target, "last", by_name=step.salt % 2 == 0)
        else:
            task = arguments.task(step, target)
        for saves in (True, False):
            found[task.module].update(arguments.with_plan(task, step, Path("plan.json"), saves))
        found["entry"].update(task.arguments.get("defaults", ()), *task.arguments.get("releases", ()))
    return found


def options_of(module):
    return set(importlib.import_module(f"ansible_collections.chartlayers.helm.plugins.modules.{module}").OPTIONS)


@pytest.mark.parametrize("module", DRAWN_MODULES)
def test_each_option_of_a_module_is_drawn_or_listed_as_harmless(module, drawn):
    unknown = options_of(module) - drawn[module] - HARMLESS_OPTIONS.keys()
    assert not unknown, "Add these to tests/histories/options.py, or with a reason to harmless.py beside it."


def test_each_option_of_a_stacks_entry_is_drawn_or_listed_as_harmless(drawn):
    of_an_entry = {*STACKED, *options_of("helm_install")} - (options_of("helm_stack") - {"only", "prune"})
    assert not of_an_entry - drawn["entry"] - HARMLESS_OPTIONS.keys()


def test_each_module_is_drawn_or_listed_as_harmless():
    modules = {path.stem for path in (ROOT / "plugins" / "modules").glob("*.py")}
    assert modules == {*DRAWN_MODULES, *HARMLESS_MODULES}


def test_a_harmless_option_exists_and_is_not_drawn(drawn):
    assert not HARMLESS_OPTIONS.keys() - set(STACKED).union(*map(options_of, DRAWN_MODULES))
    assert not HARMLESS_OPTIONS.keys() & set().union(*drawn.values())


def test_the_first_360_seeds_make_every_possible_pair_of_options_meet_and_no_other(histories):
    steps = (step for history in histories for step in history.steps if step.by_module)
    assert {pair for step in steps for pair in pairs(features(step))} == possible_pairs()


def test_one_seed_in_six_goes_through_the_role_on_either_helm(histories):
    helms = [history.helm for history in histories if any(step.has("role") for step in history.steps)]
    assert (helms.count(3), helms.count(4)) == (30, 30)


def test_both_kinds_of_undo_are_drawn_with_and_without_a_kill_and_through_the_role(histories):
    steps = [step for history in histories for step in history.steps]
    undos = [step for step in steps if step.action == "undo"]
    failures = [step for step in steps if step.has("rollback_all") and any(map(step.failure, step.active))]
    for kind in (undos, failures):
        assert len({(step.has("kill"), step.has("role"), len(step.active) > 1) for step in kind}) == 8
    assert {len(history.steps) for history in histories} == {8}


def test_the_report_counts_only_the_pairs_of_steps_that_were_taken():
    def step(*options):
        return Step("deploy", (Release("prod/web"),), options=options)

    taken = [Taken(step("force", "test"), "succeeded", wrote=True), Taken(step("force", "check"), "succeeded")]
    lines = list(report.meetings([Outcome(History(0, 3, ()), [*taken, Taken(step("force", "wait"), "skipped")])]))
    assert lines[0].startswith(f"2 of {len(possible_pairs())} pairs of options met.")
    assert lines[1].startswith("1 pairs met in a step that wrote")
    assert "  protect_data + unprotected. They are two values of protect_data." in lines
