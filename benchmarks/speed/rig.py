"""What all contenders share: one control plane, one Helm, one Ansible, and one way of being measured."""

from __future__ import annotations

import os
import resource
import shlex
import shutil
import subprocess
import sys
import threading
import time
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from tools import isolation, processes, provision
from tools.control_plane import ControlPlane
from tools.layout import KUBERNETES, ROOT
from tools.sshd import Sshd

HELM = "3.19.0"


@dataclass(frozen=True)
class Sample:
    seconds: float
    cpu_seconds: float
    megabytes: float
    helm_processes: int
    kubectl_processes: int


class Rig:
    def __init__(self, plane: ControlPlane, folder: Path) -> None:
        self.plane, self.folder = plane, folder
        self.servers = ExitStack()
        self._calls = folder / "calls"
        self._counted("kubectl", KUBERNETES / "kubectl")
        self.env = isolation.environment(folder, self._counted("helm", provision.helm(HELM)), plane.kubeconfig)
        self.env["ANSIBLE_PYTHON_INTERPRETER"] = str(provision.target_python(provision.NEWEST_PYTHON))

    def helm(self, *arguments: str) -> str:
        return subprocess.run(["helm", *arguments], env=self.env, stdout=subprocess.PIPE, text=True, check=True).stdout

    def measure(self, command: list[str], commit: str | None = None) -> Sample:
        """Time, CPU and memory are those of the command and its descendants. The API server's are left out."""
        self._calls.write_text("")
        log, ended, sizes = self.folder / "output", threading.Event(), [0.0]

        def watch_memory(pid: int) -> None:
            # Reading costs more with more processes. Held to a twentieth of a core, it slows no contender much.
            while not ended.wait(max(0.1, 20 * time.thread_time() - (time.perf_counter() - start))):
                sizes.append(sum(map(processes.megabytes, processes.tree(pid))))

        env = {**self.env, "ANSIBLE_COLLECTIONS_PATH": str(self._collection_at(commit))} if commit else self.env
        cpu, start = _children_cpu(), time.perf_counter()
        with log.open("w") as output:
            process = subprocess.Popen(
                command, env=env, cwd=self.folder, stdin=subprocess.DEVNULL, stdout=output, stderr=output
            )
        threading.Thread(target=watch_memory, args=[process.pid], daemon=True).start()
        process.wait()
        seconds = time.perf_counter() - start
        ended.set()
        if process.returncode:
            sys.exit(f"{shlex.join(command)} failed:\n{log.read_text()[-4000:]}")
        calls = self._calls.read_text().split()
        return Sample(seconds, _children_cpu() - cpu, max(sizes), calls.count("helm"), calls.count("kubectl"))

    def add_collections(self, path: Path) -> None:
        if str(path) not in self.env["ANSIBLE_COLLECTIONS_PATH"].split(os.pathsep):
            self.env["ANSIBLE_COLLECTIONS_PATH"] += f"{os.pathsep}{path}"

    @cached_property
    def sshd(self) -> Sshd:
        daemon = shutil.which("sshd", path="/usr/sbin:/usr/bin")
        if not daemon:
            sys.exit("The case ssh needs openssh-server. Install it, or choose other cases with --case.")
        (self.folder / "sshd").mkdir()
        return self.servers.enter_context(Sshd(daemon, "ssh-keygen", self.folder / "sshd"))

    def _collection_at(self, commit: str) -> Path:
        """Returns a collections path that holds the collection as the commit has it."""
        path = self.folder / "commits" / commit
        if not path.exists():
            folder = path / "ansible_collections" / "chartlayers" / "helm"
            folder.mkdir(parents=True)
            archive = subprocess.run(["git", "archive", commit], cwd=ROOT, stdout=subprocess.PIPE, check=True).stdout
            subprocess.run(["tar", "-x"], cwd=folder, input=archive, check=True)
        return path

    def _counted(self, name: str, program: Path) -> Path:
        script = self.folder / "bin" / name
        script.parent.mkdir(exist_ok=True)
        script.write_text(
            f'#!/bin/sh\necho {name} >>{shlex.quote(str(self._calls))}\nexec {shlex.quote(str(program))} "$@"\n'
        )
        script.chmod(0o755)
        return script


def _children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
