"""Remembers what the tasks of this playbook wrote, or would have written, for the tasks that read those files.

The journal lies in Ansible's temporary folder on the controller, which is private and goes when the playbook ends.
A fact would not do: it shows in results and caches, and these entries hold secrets.
"""

from __future__ import annotations

import json
import os
import re
import shutil
import socket
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ansible import constants

from ..module_utils._model.merge import digest

_ROOT = "chartlayers"
_WRITTEN, _PENDING, _ON_CONTROLLER = "written", "pending", "on-controller"
_HOLD_NO_PATH = ("values", "release_values", "top_values", "sent_files", "require_plan")


@dataclass(frozen=True)
class Written:
    """These are the facts about one file or folder."""

    path: str
    witness: Sequence[str] | None = None  # a file and its checksum, which changes when another run writes here
    pending: Mapping[str, Any] | None = field(default=None, repr=False)  # what check mode left unwritten
    source: str | None = None  # the folder on the controller that is uploaded to it
    on_controller: bool = False  # it is never written to the target, so its text goes with each task that reads it
    rendered: Mapping[str, Any] | None = field(default=None, repr=False)  # the `SentFile` that a template gave
    offered_key: Sequence[str] | None = None  # nobody asked for its value, so a chart that refuses it goes without
    origins: Mapping[str, Sequence[Any]] = field(default_factory=dict)  # the `Origin` of each dotted key
    secrets: Sequence[str] = field(default=(), repr=False)
    spellings: Sequence[Sequence[Any]] = field(default=(), repr=False)


def private_file(name: Any) -> Path:
    """Return a place on the controller that all tasks of this playbook find by `name`."""
    return _folder("files") / digest(name)


def write_private(file: Path, text: str) -> None:
    file.touch(0o600)
    file.write_text(text, "utf-8")


class Journal:
    """A task sees the entries of its own host about the machine that it works on, and those that run_once made."""

    def __init__(self, action: Any) -> None:
        task, host = action._task, str(action.variables.raw["inventory_hostname"])
        machine = None if action._connection.transport == "local" else str(task.delegate_to or host)
        own, common = _folder(digest([machine, host])), _folder(digest([machine]))
        self._folders, self._mine = (own, common), common if task.run_once else own
        self._previews = bool(task.check_mode)

    def note(self, written: Written) -> None:
        if written.on_controller:
            kind = _ON_CONTROLLER
        elif written.pending:
            kind = _PENDING
        else:
            kind = _WRITTEN
        write_private(self._mine / f"{digest(written.path)}.{kind}", json.dumps(vars(written)))

    def note_reading(self) -> list[Written]:
        """Return the entries, which all count as read from now on. Only the target knows which files a task opens."""
        entries = self.entries()
        for written in entries:
            private_file(["read", written.path, written.source]).touch()
        return entries

    def was_read(self, written: Written) -> bool:
        return private_file(["read", written.path, written.source]).exists()

    def forget(self, path: str) -> None:
        for folder in self._folders:
            for file in folder.glob(f"{digest(path)}.*"):
                file.unlink(missing_ok=True)

    def entries(self, names: str = "*") -> list[Written]:
        """The last entry for a path counts. Only a task in check mode reads what is pending."""
        files = sorted((each for folder in self._folders for each in folder.glob(names)), key=_age)
        seen = (each for each in files if self._previews or each.suffix != f".{_PENDING}")
        latest = {(each.stem, each.suffix == f".{_ON_CONTROLLER}"): each for each in seen}
        return [Written(**json.loads(each.read_bytes())) for each in sorted(latest.values(), key=_age)]

    def get(self, path: str) -> Written | None:
        return next((each for each in self.entries(f"{digest(path)}.*") if not each.on_controller), None)


def named_in(options: Mapping[str, Any], entries: Sequence[Written]) -> list[Written]:
    """Return the entries that these options seem to name. Only the target knows where a link leads."""
    texts = {os.path.normpath(each) for each in _texts(options)} if entries else set()
    return [each for each in entries if any(_may_name(text, each) for text in texts)]


def _folder(name: str) -> Path:
    root = Path(constants.DEFAULT_LOCAL_TMP, _ROOT)
    if not root.exists():
        root.mkdir(0o700, exist_ok=True)
        (root / f"{_owner_prefix()}{os.getppid()}").touch()  # tasks run in children of ansible-playbook
        _sweep(root.parents[1])
    (root / name).mkdir(exist_ok=True)
    return root / name


def _sweep(temporary: Path) -> None:
    """Remove the journals of playbooks that were killed. Ansible leaves their folders for ever."""
    for owner in list(temporary.glob(f"ansible-local-*/{_ROOT}/{_owner_prefix()}*")):
        try:
            os.kill(int(owner.name.removeprefix(_owner_prefix())), 0)
        except OSError:
            shutil.rmtree(owner.parent, ignore_errors=True)


def _owner_prefix() -> str:
    """A process's number means something only on its own machine, and homes may be shared."""
    return f"owner-{digest([socket.gethostname(), os.getuid()])}-"


def _age(file: Path) -> int:
    return file.stat().st_mtime_ns


def _may_name(text: str, written: Written) -> bool:
    """A text may be a path to it or below it, a folder or glob above it, or a flag with a path."""
    if written.on_controller:
        return text == os.path.normpath(written.path)
    if text.startswith("/"):
        return text.startswith(written.path) or written.path.startswith(re.split(r"[*?\[]", text)[0])
    return os.path.basename(written.path) in re.split("[/=,]", text)  # only the module knows where such a path starts


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping):
        for key, item in value.items():
            if key not in _HOLD_NO_PATH:
                yield from _texts(item)
    elif isinstance(value, (list, tuple)):
        for item in value:
            yield from _texts(item)
