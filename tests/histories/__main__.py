"""Runs random histories of deployments beside plain Helm, and checks that the collection loses nothing."""

from __future__ import annotations

import argparse
import gc
import multiprocessing
import multiprocessing.util
import os
import sys
import tempfile
import traceback
from dataclasses import replace
from functools import partial
from pathlib import Path

from tools import pairings, provision
from tools.control_plane import ControlPlane
from tools.layout import DEV, ROOT

from . import product, report, role
from .draw import draw
from .history import History
from .invariants import INVARIANTS, Breach
from .run import Outcome, run_history
from .shrink import shrink

# What finished histories leave behind slows the server, so each batch gets a new one.
_BATCH = 100


def main() -> int:
    options = _options()
    seeds = options.seeds or range(options.seed, options.seed + options.runs)
    histories = [History.load(path) for path in options.replay]
    outcomes: list[Outcome] = []
    # Helm syncs each file of its discovery cache to disk.
    in_memory = "TMPDIR" not in os.environ and os.access("/dev/shm", os.W_OK)
    with tempfile.TemporaryDirectory(prefix="histories-", dir="/dev/shm" if in_memory else None) as folder:
        tempfile.tempdir = folder  # An interrupted worker cannot remove its own folder.
        product.load(options.collection, Path(folder))
        layering, undoing = product.takes("patches"), product.has("stack_rollback")
        histories = histories or [draw(seed, options.steps, layering, undoing) for seed in seeds]
        if not product.protects_by_default():
            print("This collection has no allow_deletes, so data counts as protected only on request.", flush=True)
        provision.sops()  # The workers must not install their tools all at once.
        for pairing in pairings.selected():
            pairing.install()
        gc.freeze()  # A fork then copies fewer pages.
        for start in range(0, len(histories), _BATCH):
            with ControlPlane() as plane, multiprocessing.get_context("fork").Pool(options.parallel, _start) as pool:
                work = partial(_examine, plane.kubeconfig, options)
                outcomes += pool.imap_unordered(work, histories[start : start + _BATCH])
                pool.close()
                pool.join()

    failed = sorted(outcome.history.seed for outcome in outcomes if outcome.breaches)
    print(f"\n{report.summary(outcomes)}\n")
    print(*report.meetings(outcomes), "", sep="\n")
    by_role = sum(any(each.step.has("role") for each in outcome.taken) for outcome in outcomes)
    print(f"{len(outcomes) - len(failed)} of {len(outcomes)} histories passed. {by_role} went through the role.")
    print(f"Each took {sum(os.times()[:4]) / len(outcomes):.1f} CPU seconds, servers and shrinking included.")
    if failed:
        print(f"Failed seeds: {failed}. Run one again with: ./dev histories --replay {options.save}/{failed[0]}.json")
    return int(bool(failed))


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev histories", description=__doc__)
    add = parser.add_argument
    add("--runs", type=int, default=20, help="default: 20")
    add("--seed", type=int, default=0, help="of the first run; even seeds use Helm 3, odd ones Helm 4 (default: 0)")
    add("--seeds", type=int, nargs="+", metavar="SEED", help="run these, in place of --seed and --runs")
    add("--steps", type=int, default=8, help="in each history (default: 8)")
    add("--parallel", type=int, default=6, help="default: 6, since a history often waits")
    add("--no-shrink", action="store_true", help="save a failing history as it is")
    add("--replay", type=Path, nargs="+", default=[], metavar="FILE", help="run saved histories, and show each step")
    add("--shrink", action="store_true", help="with --replay, shrink those that fail")
    add("--verbose", action="store_true", help="show each step")
    add("--save", type=Path, default=DEV / "histories", metavar="FOLDER", help="default: .dev/histories")
    add("--collection", type=Path, default=ROOT, metavar="PATH", help="test the modules of another checkout")
    names = [invariant.__name__ for invariant in INVARIANTS]
    add("--ignore", nargs="+", default=[], choices=names, metavar="INVARIANT", help="go on after a breach of these")
    options = parser.parse_args()
    if min(options.runs, options.steps, options.parallel) < 1:
        parser.error("--runs, --steps and --parallel must be at least 1")
    return options


def _start() -> None:
    multiprocessing.util.Finalize(None, role.stop_servers, exitpriority=0)


def _examine(kubeconfig: Path, options: argparse.Namespace, history: History) -> Outcome:
    outcome = _run(history, kubeconfig, options.ignore)
    lines = [report.verdict(outcome), *(report.trace(outcome) if options.verbose or options.replay else ())]
    print("\n".join(lines), flush=True)
    if outcome.breaches and (options.shrink or not options.replay):
        path = options.save / f"{history.seed}.json"
        history = replace(history, steps=history.steps[: len(outcome.taken) or None])
        history.save(path)
        if outcome.taken and not options.no_shrink:
            history = shrink(history, partial(_failing_part, kubeconfig, options.ignore, outcome.breaches[0].invariant))
            history.save(path)
            print(f"  seed {history.seed} shrinks to: {history}", flush=True)
    return outcome


def _failing_part(kubeconfig: Path, ignored: list[str], invariant: str, history: History) -> History | None:
    outcome = _run(history, kubeconfig, ignored)
    fails = any(breach.invariant == invariant for breach in outcome.breaches)
    return replace(history, steps=history.steps[: len(outcome.taken)]) if fails else None


def _run(history: History, kubeconfig: Path, ignored: list[str]) -> Outcome:
    """An error in the tester fails one history, and the campaign goes on."""
    try:
        return run_history(history, kubeconfig, ignored)
    except Exception:
        return Outcome(history, breaches=[Breach("the_tester_works", traceback.format_exc())])


sys.exit(main())
