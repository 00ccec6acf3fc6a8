"""Runs ansible-playbook on the role, and finds the deployment's result in what the tasks returned."""

from __future__ import annotations

import json
import subprocess
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from pathlib import Path

from tools import isolation
from tools.layout import ROOT
from tools.pairings import Pairing

from . import product
from .product import Reply

_DEPLOYING = ("helm_install", "helm_stack", "_rollback")


def run(
    pairing: Pairing,
    folder: Path,
    arguments: Sequence[str],
    environment: Mapping[str, str],
    meanwhile: Callable[[], None],
) -> Reply:
    output, log = folder / "output", folder / "results"
    log.write_text("")
    variables = {
        **environment,
        "ANSIBLE_COLLECTIONS_PATH": str(product.collections()),
        "XDG_CACHE_HOME": str(product.collections() / "cache"),  # The bytecode of this copy goes when the copy does.
        "TASK_RESULTS": str(log),
    }
    request = {"folder": str(folder), "arguments": arguments, "environment": variables, "output": str(output)}
    server = _server(pairing)
    assert server.stdin
    assert server.stdout
    print(json.dumps(request), file=server.stdin, flush=True)
    product.wait_for(server.stdout.fileno(), meanwhile)
    status = int(server.stdout.readline())
    results = [json.loads(line) for line in log.read_text().splitlines()]
    return Reply(_result(results, status, output.read_text()), output.read_text() + log.read_text())


def stop_servers() -> None:
    """Their CPU time counts as this process's only once they have ended."""
    while _started:
        _started.pop().communicate()
    _server.cache_clear()


def _result(results: list[product.Result], status: int, output: str) -> product.Result:
    """Under ignore_errors, the deployment may have run although an earlier task failed."""
    deployed = [each for each in results if each["task_action"].rpartition(".")[2] in _DEPLOYING]
    failed = [each for each in results if each["failed"]]
    if deployed and (deployed[-1]["failed"] or not status):
        return deployed[-1]
    return failed[0] if failed else {"failed": True, "crashed": output}


_started: list[subprocess.Popen[str]] = []


@cache
def _server(pairing: Pairing) -> subprocess.Popen[str]:
    """Ansible reads its settings as it is imported. The server ends with its input, and so with this process."""
    folder = product.collections() / "servers"
    folder.mkdir(exist_ok=True)
    environment = {
        **isolation.environment(folder, pairing.helm),
        "ANSIBLE_COLLECTIONS_PATH": str(product.collections()),
        "ANSIBLE_CALLBACK_PLUGINS": str(ROOT / "tests" / "support" / "callbacks"),
        "ANSIBLE_INTERNAL_POLL_INTERVAL": "0.02",
        "ANSIBLE_PIPELINING": "true",
        "PYTHONPATH": str(ROOT),
    }
    command = [str(pairing.ansible_bin / "python"), "-m", f"{__package__}.playbook_server"]
    _started.append(
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment, text=True)
    )
    return _started[-1]
