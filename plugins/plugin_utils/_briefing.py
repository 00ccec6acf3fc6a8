"""Tells a module that reads charts and values what the controller knows about them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from ..module_utils._ansible.controller import notes_in, with_notes
from ._action import Action
from ._inventory.controller_files import plain_file
from ._inventory.listed import ListedEntries
from ._inventory.secrets import deployment_secrets
from ._inventory.written import WrittenValues
from ._journal import Journal, Written, named_in
from ._upload import send


class Briefing(NamedTuple):
    options: dict[str, Any]
    secrets: list[str]  # the texts among the values that came from a vault


def briefing(action: Action, given: Mapping[str, Any]) -> Briefing:
    task, variables = action._task, action.variables
    all_entries = Journal(action).note_reading()
    entries = named_in(given, all_entries)
    uploads = {each.path: each.source for each in all_entries if each.source}
    given = ListedEntries(task, variables, uploads).for_task(given)
    files = [each for each in entries if not each.on_controller]
    sent = {each.path: each.rendered or plain_file(each.path) for each in entries if each.on_controller}
    sent.update(notes_in(given).get("sent_files", {}))  # an entry of the role's stack has rendered its own
    secrets = {text for each in entries for text in each.secrets}
    secrets.update(deployment_secrets(task, with_notes(given, sent_files=sent), variables))
    spellings = [spelling for each in entries for spelling in each.spellings]
    options = with_notes(
        WrittenValues(task, variables, action._loader, spellings).for_task(given),
        sent_files=sent,
        written=for_target(action, all_entries, files),
        origins={each.path: each.origins for each in files if each.origins},
        offered_keys={each.path: each.offered_key for each in files if each.offered_key},
    )
    return Briefing(options, sorted(secrets))


def with_written(action: Action, options: Mapping[str, Any]) -> dict[str, Any]:
    """Return the options for a module that reads charts, but no values."""
    entries = Journal(action).note_reading()
    return with_notes(options, written=for_target(action, entries, named_in(options, entries)))


def for_target(
    action: Action, entries: Iterable[Written], named: Iterable[Written], names_only: bool = False
) -> list[dict[str, Any]]:
    """Return what a module needs to see the files and folders as the tasks that wrote them left them.

    An upload may be large, so what is pending travels only if the task has `named` it, or its module has asked for all.
    """
    paths, told = {each.path for each in named}, []
    for written in entries:
        if written.on_controller:
            continue
        withheld = bool(written.pending) and written.path not in paths and not action.sends_all_files
        pending = None if withheld else written.pending
        if pending and "archive" in pending:
            pending = {**pending, "archive": None if names_only else send(action, pending["archive"])}
        elif pending and names_only:
            pending = {**pending, "layers": [], "secret_keys": []}
        told.append({"path": written.path, "witness": written.witness, "pending": pending, "withheld": withheld})
    return told
