"""Measures the playbook `history` on a small and a large stack, each release with ten revisions."""

from __future__ import annotations

import argparse
import base64
import json
import os
import re
import resource
import statistics
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from ansible_collections.chartlayers.helm.plugins.module_utils._model import stamp
from ansible_collections.chartlayers.helm.plugins.module_utils._model.merge import digest
from ansible_collections.chartlayers.helm.plugins.module_utils._model.record import Key, secret_name
from ansible_collections.chartlayers.helm.plugins.module_utils._model.run_note import Author, Origin, RunFacts, RunNote
from tests.histories.api import Api
from tests.support.proxy import Proxy
from tools import isolation, pairings
from tools.control_plane import ControlPlane

_REVISIONS = 10
_PAYLOAD_BYTES = 4096
_HOST = "production"


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev benchmark history", description=__doc__)
    parser.add_argument("--releases", type=int, nargs=2, default=[30, 300], help="in the two stacks")
    parser.add_argument("--runs", type=int, default=3, help="of the playbook on each stack")
    options = parser.parse_args()
    with ControlPlane(controllers=False) as plane, tempfile.TemporaryDirectory() as folder:
        small, large = (_measure(count, options.runs, plane, Path(folder)) for count in options.releases)
    ratios = [more / less for less, more in zip(small, large)]
    print("The large stack takes {:.1f} times the CPU seconds and {:.1f} times the requests.".format(*ratios))
    if max(ratios) > options.releases[1] / options.releases[0]:
        raise SystemExit("The cost grows faster than the stack.")


def _measure(count: int, runs: int, plane: ControlPlane, parent: Path) -> tuple[float, int]:
    """Returns the median CPU seconds of Ansible and all that it starts, and the requests of one run."""
    name, pairing = f"stack-{count}", pairings.selected()[-1]
    folder = parent / name
    folder.mkdir()
    with closing(Api(plane.kubeconfig)) as api:
        api.request("POST", "/api/v1/namespaces", {"metadata": {"name": name}})
        for secret in _records(name, count):
            api.request("POST", f"/api/v1/namespaces/{name}/secrets", secret)
    variables = {
        "ansible_connection": "local",
        "ansible_python_interpreter": str(pairing.python),
        "app_name": name,
        "app_releases": [{"name": f"release-{number}"} for number in range(count)],
    }
    (folder / "inventory.json").write_text(json.dumps({"infrastructure": {"hosts": {_HOST: variables}}}))
    command = [str(pairing.ansible_bin / "ansible-playbook"), "-i", "inventory.json", "chartlayers.helm.history"]
    seconds = []
    with Proxy(plane, folder) as proxy:
        env = isolation.environment(folder, pairing.helm, proxy.kubeconfig)
        for _ in range(runs):
            proxy.requests.clear()
            before = _children_cpu()
            done = subprocess.run(
                command, cwd=folder, env=env, stdin=subprocess.DEVNULL, capture_output=True, check=False
            )
            seconds.append(_children_cpu() - before)
            if len(re.findall(rb"release-\d+ +\d+ +(?:install|upgrade)", done.stdout)) != count * _REVISIONS:
                raise SystemExit(f"The table is not whole:\n{done.stdout.decode()}{done.stderr.decode()}")
    print(f"{count} releases: {statistics.median(seconds):.2f} CPU seconds, {len(proxy.requests)} requests", flush=True)
    return statistics.median(seconds), len(proxy.requests)


def _records(stack: str, count: int) -> Iterator[dict[str, Any]]:
    """Yields what ten runs over the whole stack leave. The payloads are random, since `history` must not need them."""
    marks = {stamp.STACK: stack, stamp.INSTANCE: digest(_HOST), stamp.LINEAGE: digest([stack])}
    for revision in range(1, _REVISIONS + 1):
        author, time = Author(user="ada", host=_HOST, record={"commit": os.urandom(20).hex()}), 3600.0 * revision
        run = RunFacts(f"run{revision}", author, "admin", time, "holder", count, ended=time + 60)
        action, origin = ("upgrade", Origin(revision - 1)) if revision > 1 else ("install", Origin())
        note = RunNote(run, revision, action, time, origin, chart=f"app-1.{revision}.0", result="ok").labels()
        status = "deployed" if revision == _REVISIONS else "superseded"
        for key in (Key(stack, f"release-{number}") for number in range(count)):
            labels = {"owner": "helm", "name": key.name, "version": str(revision), "status": status, **marks, **note}
            yield {
                "metadata": {"name": secret_name(key, revision), "labels": labels},
                "type": "helm.sh/release.v1",
                "data": {"release": base64.b64encode(os.urandom(_PAYLOAD_BYTES)).decode()},
            }


def _children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


main()
