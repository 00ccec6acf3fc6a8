"""Times whole commands on one control plane, and prints the medians and the targets as Markdown."""

from __future__ import annotations

import argparse
import os
import platform
import tempfile
from pathlib import Path

from tools import provision
from tools.control_plane import ControlPlane

from .cases import cases
from .race import Race
from .report import report
from .rig import HELM, Rig


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev benchmark", description=__doc__)
    parser.add_argument("--case", action="append", choices=list(cases(1)), help="may be repeated (default: all)")
    parser.add_argument("--runs", type=int, default=3, help="of each contender that a target names (default: 3)")
    parser.add_argument("--releases", type=int, default=30, help="the case scale has ten times as many (default: 30)")
    parser.add_argument("--beside", metavar="COMMIT", help="also time the collection as that commit has it")
    parser.add_argument("--alone", action="store_true", help="leave out the other tools")
    options = parser.parse_args()
    if min(options.runs, options.releases) < 1:
        parser.error("--runs and --releases must be at least 1")
    chosen = [case for name, case in cases(options.releases).items() if name in (options.case or [name])]
    chosen = [case.beside(options.beside) if options.beside else case for case in chosen]
    chosen = [case.alone() if options.alone else case for case in chosen]

    with ControlPlane(controllers=False) as plane, tempfile.TemporaryDirectory(prefix="speed-") as folder:
        rig = Rig(plane, Path(folder))
        with rig.servers:
            race = Race(rig)
            print(report([(case, race.run(case, options.runs)) for case in chosen]))
    print(
        f"\nHelm {HELM}, ansible-core {provision.NEWEST_CORE}, kubernetes.core of ansible {provision.ANSIBLE_BUNDLE},"
        f" helmfile {provision.HELMFILE}; {os.cpu_count()} cores, {platform.machine()}. Figures are medians."
        " CPU and memory cover the command and its descendants; memory is their summed PSS, sampled at up to 10 Hz."
    )


main()
