"""The commands of `./dev`. Only the standard library is at hand here."""

from __future__ import annotations

import argparse
import os
from pathlib import Path
from typing import NoReturn

from . import pairings, provision
from .layout import ROOT, VENV


def setup(_: list[str]) -> int:
    """Install the pinned tools under .dev/."""
    provision.collection_link()
    provision.development()
    provision.kubernetes()
    for pairing in pairings.selected():
        pairing.install()
    return 0


def cluster(arguments: list[str]) -> int:
    """Run a control plane until interrupted, and print its kubeconfig."""
    setup([])
    _become(VENV / "bin", "tools.cluster", arguments)


def _become(environment: Path, module: str, arguments: list[str]) -> NoReturn:
    python = environment / "python"
    os.execve(python, [python, "-m", module, *arguments], {**os.environ, "PYTHONPATH": str(ROOT)})


def main() -> int | str:
    parser = argparse.ArgumentParser(prog="./dev")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for command in (setup, cluster):
        commands.add_parser(command.__name__, help=command.__doc__, add_help=False).set_defaults(run=command)
    chosen, arguments = parser.parse_known_args()
    try:
        return int(chosen.run(arguments))
    except provision.SetupError as error:
        return str(error)
