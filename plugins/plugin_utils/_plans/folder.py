"""Names a host's files in app_plan_dir, on the controller."""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import Any
from urllib.parse import quote

from ...module_utils._base.errors import Failure
from .._inventory.variables import Variables


def plan_file(variables: Variables, suffix: str) -> Path:
    folder = Path(os.path.expanduser(variables.text("app_plan_dir") or "plans")).absolute()
    return folder / (quote(str(variables.raw["inventory_hostname"]), safe="@:+=,") + suffix)


def required_plan(variables: Variables) -> dict[str, Any] | None:
    """Return the host's plan if app_require_plan is set. Its diffs need not travel to the target."""
    if not variables.flag("app_require_plan"):
        return None
    path = plan_file(variables, ".json")
    try:
        plan = json.loads(path.read_bytes())
        return {**plan, "summary": [], "releases": [{**each, "diff": []} for each in plan["releases"]]}
    except OSError as error:
        raise Failure(
            f'app_require_plan is set, but "{path}" cannot be read: {error.strerror}. '
            "Run the playbook chartlayers.helm.plan first, or correct app_plan_dir."
        ) from None
    except (ValueError, KeyError, TypeError, RecursionError):
        raise Failure(f'"{path}" is not a whole plan. Run the playbook chartlayers.helm.plan again.') from None
