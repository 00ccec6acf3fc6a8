"""Tells a module that reads charts and values what the controller knows about them."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

from ..module_utils._ansible.controller import with_notes
from ..module_utils._model.origin import Origin
from ._action import Action
from ._inventory.controller_files import sent_files
from ._inventory.layers import CERTIFICATE, CERTIFICATE_KEY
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
    options = with_notes(given, sent_files=sent_files([x.path for x in entries if x.on_controller], variables))
    secrets = {*deployment_secrets(task, options, variables), *(text for each in files for text in each.secrets)}
    spellings = [spelling for each in files for spelling in each.spellings]
    options = with_notes(
        WrittenValues(task, variables, action._loader, spellings).for_task(options),
        written=[for_target(action, each) for each in files],
        origins={each.path: each.origins for each in files if each.origins},
        offered_keys={each.path: CERTIFICATE_KEY for each in files if _holds_the_certificate(each)},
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


def _holds_the_certificate(written: Written) -> bool:
    origin = written.origins.get(".".join(CERTIFICATE_KEY))
    return origin is not None and Origin(*origin).variable == CERTIFICATE
