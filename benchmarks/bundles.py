"""Times bundle_build and bundle_push beside loops of crane, on generated images in registries on loopback."""

from __future__ import annotations

import argparse
import json
import random
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from tools import isolation, pairings, processes, provision
from tools.images import Layout
from tools.markdown import table
from tools.node_image import program
from tools.registry import start_registry
from tools.server import free_port

_IMAGES, _BASES = 50, 5
_BASE_SHARE = 0.25  # of all the bytes
_TAR_LOOP = """n=0; mkdir "$0"; for image; do n=$((n + 1)); crane pull "$image" "$0/$n.tar" || exit; done"""
# Each image has a layout of its own, for `crane push`, but all share their blobs. So no layer is downloaded twice.
_PULL_LOOP = """n=0; mkdir -p "$0/blobs"; for image; do n=$((n + 1)); mkdir "$0/$n"; ln -s ../blobs "$0/$n/blobs"
crane pull --format=oci "$image" "$0/$n" || exit; done"""
_PUSH_LOOP = """n=0; for image; do n=$((n + 1)); crane push "$0/$n" "$image" || exit; done"""


class Rig:
    def __init__(self, folder: Path, megabytes: int, running: ExitStack) -> None:
        self.folder, self._pairing = folder, pairings.selected()[-1]
        self._environment = isolation.environment(folder, self._pairing.helm)
        self._environment["PATH"] += f":{provision.crane().parent}"
        self._layout, self._random, self.source = Layout(folder / "layout"), random.Random(0), self.registry(running)
        self.own_size = int(megabytes * 1e6 * (1 - _BASE_SHARE) / _IMAGES)
        size = int(megabytes * 1e6 * _BASE_SHARE / _BASES)
        self._bases = [self._layout.layer(self._random.randbytes(size)) for _ in range(_BASES)]
        self.images = [self.publish(number) for number in range(_IMAGES)]

    def registry(self, running: ExitStack) -> str:
        port = free_port()
        running.callback(shutil.rmtree, self.folder / str(port))
        running.callback(start_registry(program("docker-registry"), self.folder / str(port), port).stop)
        return f"127.0.0.1:{port}"

    def publish(self, number: int) -> str:
        own, name = self._layout.layer(self._random.randbytes(self.own_size)), f"{self.source}/app{number}:1"
        self._layout.push(self._layout.image([self._bases[number % _BASES], own]), name)
        (self._layout.folder / "blobs/sha256" / own["digest"].partition(":")[2]).unlink()
        return name

    def measure(self, command: Sequence[str | Path]) -> tuple[float, float]:
        """Returns the seconds that it takes, and the most megabytes that all its processes hold at once."""
        subprocess.run(["sync"], check=True)
        started, memory = time.monotonic(), 0.0
        with tempfile.TemporaryFile() as log:
            process = subprocess.Popen(command, env=self._environment, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
            while process.poll() is None:
                memory = max(memory, sum(map(processes.megabytes, processes.tree(process.pid))))
                time.sleep(0.1)
            log.seek(0)
            if process.returncode:
                raise SystemExit(log.read().decode())
        return time.monotonic() - started, memory

    def task(self, module: str, **options: Any) -> tuple[float, float]:
        play = {"hosts": "localhost", "gather_facts": False, "tasks": [{f"chartlayers.helm.{module}": options}]}
        (self.folder / "play.json").write_text(json.dumps([play], default=str))
        return self.measure([self._pairing.ansible_bin / "ansible-playbook", self.folder / "play.json"])

    def round(self) -> dict[str, tuple[float, float]]:
        loop, bundle = self.folder / "loop", self.folder / "bundle"
        shutil.rmtree(bundle, ignore_errors=True)
        results = {"pull to archives": self.measure(["sh", "-c", _TAR_LOOP, loop, *self.images])}
        shutil.rmtree(loop)
        results["pull to one layout"] = self.measure(["sh", "-c", _PULL_LOOP, loop, *self.images])
        with ExitStack() as running:
            site = self.registry(running)
            targets = [each.replace(self.source, site) for each in self.images]
            results["push"] = self.measure(["sh", "-c", _PUSH_LOOP, loop, *targets])
        shutil.rmtree(loop)
        results["bundle_build"] = self.task("bundle_build", dest=bundle, extra_images=self.images)
        with ExitStack() as running:
            results["bundle_push"] = self.task("bundle_push", src=bundle, registry=self.registry(running))
        return results


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev benchmark bundles", description=__doc__)
    parser.add_argument("--megabytes", type=int, default=2000, help="of all the images, with a shared layer once")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name, ExitStack() as running:
        rig = Rig(Path(name), arguments.megabytes, running)
        rounds = [rig.round() for _ in range(arguments.rounds)]
        seconds = {what: statistics.median(each[what][0] for each in rounds) for what in rounds[0]}
        rows = []
        for loop in ("pull to archives", "pull to one layout", "push"):
            ours = "bundle_push" if loop == "push" else "bundle_build"
            memory, ratio = max(each[ours][1] for each in rounds), seconds[loop] / seconds[ours]
            rows.append((ours, f"{seconds[ours]:.1f}", f"{memory:.0f}", loop, f"{seconds[loop]:.1f}", f"{ratio:.2f}"))
        print(table(("Module", "Seconds", "Peak MB", "Loop of crane", "Its seconds", "Times as fast"), rows))
        rig.publish(0)
        rig.task("bundle_build", dest=rig.folder / "delta", base=rig.folder / "bundle", extra_images=rig.images)
        size = sum(each.stat().st_size for each in (rig.folder / "delta").rglob("*") if each.is_file())
        print(
            f"\nAfter one image's own layer of {rig.own_size / 1e6:.1f} MB changes, the delta has {size / 1e6:.1f} MB."
        )


if __name__ == "__main__":
    main()
