"""Runs the real ansible-playbook."""

import json
import subprocess
from dataclasses import dataclass
from pathlib import Path

import yaml

from tests.support.started import Started

LOCALHOST = {"infrastructure": {"hosts": {"localhost": {"ansible_connection": "local"}}}}


@dataclass
class Run:
    returncode: int
    output: str
    # The result of each task that was not skipped, with `task`, `task_action` and `host` added.
    results: list

    @property
    def changed(self):
        """The names of the tasks that reported a change."""
        return [result["task"] for result in self.results if result.get("changed")]

    def result(self, task):
        """The last result of the task with this name, or of this module."""
        found = [each for each in self.results if task in (each["task"], each["task_action"].rpartition(".")[2])]
        assert found, f"No task {task!r} ran:\n{self.output}"
        return found[-1]


class PlaybookRunner(Started):
    """`playbook(plays, *options, inventory=..., extra_vars=..., check=..., diff=..., env=..., fails=...)` -> Run.

    `plays` is a playbook's name or path, a list of plays, or a list of tasks for localhost.
    `inventory` is a path or a dictionary; by default it holds localhost in the group `infrastructure`.
    Files are written to tmp_path, which is also the working directory, so group_vars/ and roles/ are found there.
    """

    def __call__(self, plays, *options, fails=False, **keywords):
        return self.finish(self.start(plays, *options, **keywords), fails)

    def start(
        self,
        plays,
        *options,
        inventory=LOCALHOST,
        extra_vars=None,
        check=False,
        diff=False,
        env=None,
        stderr=subprocess.STDOUT,
    ):
        number = len(self.started)
        if isinstance(plays, list) and not {"hosts", "import_playbook", "ansible.builtin.import_playbook"} & {
            *plays[0]
        }:
            plays = [{"hosts": "localhost", "gather_facts": False, "tasks": plays}]
        command = [self.pairing.ansible_bin / "ansible-playbook", self._file(f"playbook-{number}.yml", plays), *options]
        command += ["--inventory", self._file(f"inventory-{number}.yml", inventory)]
        command += ["--check"] * check + ["--diff"] * diff
        if extra_vars:
            command += ["--extra-vars", f"@{self._file(f'extra-vars-{number}.yml', extra_vars)}"]
        self._log(number).write_text("")
        settings = {
            "ANSIBLE_PYTHON_INTERPRETER": self.pairing.python,
            "ANSIBLE_CALLBACK_PLUGINS": Path(__file__).parent / "callbacks",
            "TASK_RESULTS": self._log(number),
        }
        return self.spawn(command, {**settings, **(env or {})}, stderr=stderr)

    def finish(self, process, fails=False):
        """The run must have failed if and only if `fails`; None accepts either."""
        output, _ = process.communicate(timeout=900)
        assert fails is None or bool(process.returncode) == fails, output
        assert "[DEPRECATION WARNING]" not in output, output
        lines = self._log(self.started.index(process)).read_text().splitlines()
        return Run(process.returncode, output, [json.loads(line) for line in lines])

    def _log(self, number):
        return Path(self.env["HOME"]).parent / f"task-results-{number}.jsonl"

    def _file(self, name, content):
        if isinstance(content, (str, Path)):
            return content
        # Through JSON, so that paths become text.
        plain = json.loads(json.dumps(content, default=str))
        (self.folder / name).write_text(yaml.safe_dump(plain, sort_keys=False))
        return self.folder / name
