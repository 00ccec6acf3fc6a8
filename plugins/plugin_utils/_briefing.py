"""Tells a module that reads charts and values what the controller knows about them."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

from ..module_utils._ansible.controller import notes_in, with_notes
from ._action import Action
from ._inventory.controller_files import plain_file
from ._inventory.secrets import deployment_secrets
from ._inventory.written import WrittenValues
from ._journal import Journal, Written
from ._upload import send


class Briefing(NamedTuple):
    options: dict[str, Any]
    secrets: list[str]  # the texts among the values that came from a vault


def briefing(action: Action, given: Mapping[str, Any]) -> Briefing:
    task, variables = action._task, action.variables
    entries = Journal(action).about(given)
    files = [each for each in entries if not each.on_controller]
    sent = {each.path: each.rendered or plain_file(each.path) for each in entries if each.on_controller}
    sent.update(notes_in(given).get("sent_files", {}))  # an entry of the role's stack has rendered its own
    secrets = {text for each in entries for text in each.secrets}
    secrets.update(deployment_secrets(task, with_notes(given, sent_files=sent), variables))
    spellings = [spelling for each in entries for spelling in each.spellings]
    options = with_notes(
        WrittenValues(task, variables, action._loader, spellings).for_task(given),
        sent_files=sent,
        written=[for_target(action, each) for each in files],
        origins={each.path: each.origins for each in files if each.origins},
        offered_keys={each.path: each.offered_key for each in files if each.offered_key},
    )
    return Briefing(options, sorted(secrets))


def for_target(action: Action, written: Written, names_only: bool = False) -> dict[str, Any]:
    """Return what a module needs to see the file or folder as the task that wrote it left it."""
    pending = written.pending
    if pending and "archive" in pending:
        pending = {**pending, "archive": None if names_only else send(action, pending["archive"])}
    elif pending and names_only:
        pending = {"layers": [], "secret_keys": []}
    return {"path": written.path, "witness": written.witness, "pending": pending}
