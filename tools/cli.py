"""The commands of `./dev`. Only the standard library is at hand here."""

from __future__ import annotations

import argparse
import os
import signal
from pathlib import Path
from typing import NoReturn

from . import checks, node_image, pairings, provision
from .layout import DEV, ROOT

# With cryptography 51, every Ansible command starts with a warning about DSA keys.
_DEMO_REQUIREMENTS = ("ansible-core>=2.16,<2.23", "cryptography<51")


def setup(_: list[str]) -> int:
    """Install the pinned tools under .dev/. The other commands do so when they need to."""
    provision.development()
    provision.publishing()
    provision.kubernetes()
    provision.crane()
    provision.sops()
    provision.kubernetes_core()
    for pairing in pairings.selected():
        pairing.install()
    return 0


def demo(arguments: list[str]) -> int:
    """Deploy examples/demo to a temporary control plane, or to a cluster that you name."""
    _become(provision.venv(DEV / "demo", _DEMO_REQUIREMENTS), "tools.demo", arguments)


def lint(_: list[str]) -> int:
    """Run the linters."""
    provision.development()
    return checks.lint()


def test(arguments: list[str]) -> int:
    """Run the linters, then the tests. `test quick` runs those that start no process. Other arguments go to pytest."""
    if arguments[:1] == ["quick"]:
        provision.development()
        return checks.pytest(["tests/unit", "-m", "quick", "--numprocesses=0", *arguments[1:]])
    setup([])
    return checks.pytest(arguments) if arguments else checks.lint() or checks.pytest([])


def docs(arguments: list[str]) -> int:
    """Build the manual and the reference as a site with search. A broken link fails it."""
    _become(provision.publishing(), "tools.manual", arguments)


def build(arguments: list[str]) -> int:
    """Make the collection's tarball, and check that Galaxy would accept it."""
    _become(provision.publishing(), "tools.build", arguments)


def matrix(arguments: list[str]) -> int:
    """Run the tests on the other pairings of Helm, ansible-core and Python."""
    statuses = []
    for chosen in pairings.OTHERS:
        print(f"Helm/ansible-core/target Python: {chosen}", flush=True)
        os.environ[pairings.VARIABLE] = chosen
        statuses.append(setup([]) or checks.pytest(arguments))
    return int(any(statuses))


def live(arguments: list[str]) -> int:
    """Run tests/live on an emulated node, or with --kubeconfig and --registry on a throwaway cluster."""
    setup([])
    if not any(word.startswith("--kubeconfig") for word in arguments):
        node_image.machine()
    chosen = [] if any(word.startswith("tests/live") for word in arguments) else ["tests/live"]
    return checks.pytest([*chosen, "--numprocesses=0", *arguments])


def cluster(arguments: list[str]) -> int:
    """Run a control plane until interrupted, and print its kubeconfig. With --node, pods run on it."""
    provision.kubernetes()
    if "--node" in arguments:
        node_image.machine()
    _become(provision.development(), "tools.cluster", arguments)


def benchmark(arguments: list[str]) -> int:
    """Compare speed with other tools. Or name one: bundles, edits, explain, history, old-charts, plans, waiting."""
    setup([])
    if arguments[:1] in (["bundles"], ["edits"], ["explain"], ["history"], ["old-charts"], ["plans"], ["waiting"]):
        _become(provision.development(), f"benchmarks.{arguments[0].replace('-', '_')}", arguments[1:])
    _become(provision.development(), "benchmarks.speed", arguments)


def faults(arguments: list[str]) -> int:
    """Kill deployments at random moments, and check that the next run converges."""
    setup([])
    _become(provision.development(), "tests.faults", arguments)


def histories(arguments: list[str]) -> int:
    """Run random histories beside plain Helm, and check that nothing is lost."""
    setup([])
    _become(provision.development(), "tests.histories", arguments)


def pairs(arguments: list[str]) -> int:
    """Run random pairs of manifests beside plain Helm, and check that we refuse only what it fails at."""
    setup([])
    _become(provision.development(), "tests.pairs", arguments)


def fuzz(arguments: list[str]) -> int:
    """Feed random input to the readers of YAML, --set, ranges, .helmignore, templates and archives."""
    _become(provision.development(), "tests.fuzz", arguments)


def _become(environment: Path, module: str, arguments: list[str]) -> NoReturn:
    python = environment / "python"
    os.execve(python, [str(python), "-m", module, *arguments], {**os.environ, "PYTHONPATH": f"{ROOT}{os.pathsep}{DEV}"})


def main() -> int | str:
    parser = argparse.ArgumentParser(prog="./dev")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    campaigns = (matrix, benchmark, faults, histories, pairs, fuzz)
    for command in (demo, test, live, lint, docs, build, *campaigns, cluster, setup):
        commands.add_parser(command.__name__, help=command.__doc__, add_help=False).set_defaults(run=command)
    chosen, arguments = parser.parse_known_args()
    if arguments and chosen.run in (setup, lint):
        parser.error(f"{chosen.run.__name__} takes no arguments")
    try:
        provision.collection_link()
        return int(chosen.run(arguments))
    except provision.SetupError as error:
        return str(error)
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
