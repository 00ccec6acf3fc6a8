"""Runs random pairs of manifests through plain Helm and the collection, and checks that we refuse only what fails."""

from __future__ import annotations

import argparse
import gc
import multiprocessing
import os
import sys
import tempfile
import textwrap
import time
import traceback
from collections import Counter
from contextlib import closing
from functools import partial
from pathlib import Path

from tests.histories import conductor, product
from tests.histories.api import Api
from tools import isolation, pairings
from tools.control_plane import ControlPlane
from tools.layout import ROOT

from .catalogue import FIXTURES, GROUP
from .draw import Pair, draw
from .run import Kind, Outcome, run_pair
from .side import Side

# What finished pairs leave behind slows the server, so each batch gets a new one.
_BATCH = 250
# The server hands out none of the lowest 86 node ports by itself. Each worker has four of them.
_FIRST_PORT, _MOST_WORKERS = 30000, 16
_worker = 0


def main() -> int:
    options = _options()
    pairs = [draw(seed) for seed in options.seeds or range(options.seed, options.seed + 2 * options.pairs)]
    outcomes: list[Outcome] = []
    # Helm syncs each file of its discovery cache to disk.
    in_memory = "TMPDIR" not in os.environ and os.access("/dev/shm", os.W_OK)
    with tempfile.TemporaryDirectory(prefix="pairs-", dir="/dev/shm" if in_memory else None) as folder:
        tempfile.tempdir = folder
        product.load(options.collection, Path(folder))
        for pairing in pairings.selected():
            pairing.install()
        gc.freeze()  # A fork then copies fewer pages.
        for start in range(0, len(pairs), _BATCH):
            outcomes += _run_batch(pairs[start : start + _BATCH], options, Path(folder))
    _summarise(outcomes)
    return int(any(each.kind.is_wrong for each in outcomes))


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev pairs", description=__doc__)
    add = parser.add_argument
    add("--pairs", type=int, default=500, help="on each Helm (default: 500)")
    add("--seed", type=int, default=0, help="of the first pair; even seeds use Helm 3, odd ones Helm 4 (default: 0)")
    add("--seeds", type=int, nargs="+", metavar="SEED", help="run these, in place of --seed and --pairs")
    add("--parallel", type=int, default=4, help="default: 4")
    add("--verbose", action="store_true", help="show every pair, and not only those that go wrong")
    add("--collection", type=Path, default=ROOT, metavar="PATH", help="test the modules of another checkout")
    options = parser.parse_args()
    if options.pairs < 1 or not 1 <= options.parallel <= _MOST_WORKERS:
        parser.error(f"--pairs must be at least 1, and --parallel from 1 to {_MOST_WORKERS}")
    options.seeds = list(dict.fromkeys(options.seeds or ()))
    return options


def _run_batch(pairs: list[Pair], options: argparse.Namespace, folder: Path) -> list[Outcome]:
    context = multiprocessing.get_context("fork")
    numbers = context.SimpleQueue()
    for number in range(options.parallel):
        numbers.put(number)
    outcomes = []
    with ControlPlane(controllers=False) as plane, context.Pool(options.parallel, _start, [numbers]) as pool:
        _furnish(plane.kubeconfig)
        for outcome in pool.imap_unordered(partial(_examine, plane.kubeconfig, folder), pairs):
            outcomes.append(outcome)
            if options.verbose or outcome.kind.is_wrong:
                print(_described(outcome), flush=True)
        pool.close()
        pool.join()
    return outcomes


def _start(numbers: multiprocessing.SimpleQueue[int]) -> None:
    global _worker  # noqa: PLW0603
    _worker = numbers.get()


def _furnish(kubeconfig: Path) -> None:
    with closing(Api(kubeconfig)) as api:
        for path, item in FIXTURES.items():
            api.request("POST", path, item)
        while not api.request("GET", f"/apis/{GROUP}/v1/widgets"):
            time.sleep(0.1)
    time.sleep(2)  # The server looks for new policies once a second, and then starts to read their parameters.


def _examine(kubeconfig: Path, root: Path, pair: Pair) -> Outcome:
    """A worker keeps one folder for each Helm, and so Helm's cache and its version, from pair to pair."""
    helm = next(each.helm for each in pairings.selected() if each.major == pair.helm)
    folder = root / f"worker-{_worker}-{pair.helm}"
    folder.mkdir(exist_ok=True)
    conductor.install(helm, folder / "programs")
    # A short-lived Go program is cheapest with one thread and no garbage collection.
    plain = {**isolation.environment(folder, helm, kubeconfig), "GOGC": "off", "GOMAXPROCS": "1"}
    environment = {**plain, "PATH": f"{folder / 'programs'}{os.pathsep}{plain['PATH']}"}
    port = _FIRST_PORT + 4 * _worker
    try:
        with closing(Api(kubeconfig)) as api:
            twin, ours = Side(pair, "twin", port, api, folder, plain), Side(pair, "ours", port + 2, api, folder, plain)
            try:
                return run_pair(pair, twin, ours, environment)
            finally:
                twin.tear_down()
                ours.tear_down()
    except Exception:  # One pair fails, and the campaign goes on.
        return Outcome(pair, Kind.CRASH, we_said=traceback.format_exc())


def _described(outcome: Outcome) -> str:
    pair = outcome.pair
    said = {"Helm": outcome.helm_said, "We": outcome.we_said, "Not validated": "; ".join(outcome.not_validated)}
    lines = [str(pair), *(f"{who}: {text[:900]}" for who, text in said.items() if text)]
    return f"seed {pair.seed}, Helm {pair.helm}: {outcome.kind.value}\n" + textwrap.indent("\n".join(lines), "    ")


def _summarise(outcomes: list[Outcome]) -> None:
    counts = Counter((each.kind, each.pair.helm) for each in outcomes)
    print("\nHelm 3  Helm 4")
    for kind in Kind:
        print(f"{counts[kind, 3]:6}  {counts[kind, 4]:6}  {kind.value}")
    traits = Counter(trait for each in outcomes for trait in each.pair.traits)
    print("\nDrawn: " + ", ".join(f"{trait} {count}" for trait, count in traits.most_common()) + ".")
    print(f"Check mode listed something as not validated in {sum(bool(x.not_validated) for x in outcomes)} pairs.")
    print(f"A pair took {sum(os.times()[:4]) / len(outcomes):.2f} CPU seconds, servers included.")
    if wrong := sorted(each.pair.seed for each in outcomes if each.kind.is_wrong):
        print(f"Run the wrong ones again with: ./dev pairs --seeds {' '.join(map(str, wrong))}")


sys.exit(main())
