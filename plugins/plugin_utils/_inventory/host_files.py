"""Finds the paths that a deployment would open on the host, for a playbook that does not contact it."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping
from typing import Any

from ...module_utils._ansible.controller import notes_in
from ...module_utils._base.errors import Warn
from ...module_utils._base.user_files import is_within
from .application import Application
from .deployment import task_options
from .override_files import listed_files
from .variables import Variables

_WITH_PATHS = ("chart", "chart_tree", "profile", "bundle", "post_renderer", "override_files", "umbrella_files")
_SET_FILE = re.compile(r"=(/[^,]+)")


def warn_of_files_on_host(variables: Variables, warn: Warn) -> None:
    options = task_options(Application(variables), [])
    entries = [options, options.get("defaults") or {}, *(options.get("releases") or ())]
    named = [*_paths(listed_files(variables)), *(path for each in entries for path in _paths_of_release(each))]
    ours = [variables.target_path(name) for name in ("app_helm_charts_infra_directory", "app_helm_override_file")]
    if theirs := sorted({path for path in named if not any(is_within(os.path.normpath(path), x) for x in ours)}):
        warn(
            f"A deployment reads {', '.join(theirs)} on {variables.raw['inventory_hostname']}, which this playbook "
            "does not contact. It uses what the controller has at the same path instead. To be sure of the result, "
            "keep such a file beside the inventory and name it by a relative path, or put it among the uploaded charts."
        )


def _paths_of_release(release: Mapping[str, Any]) -> Iterator[str]:
    for option in (*_WITH_PATHS, "manifests"):
        yield from _paths(release.get(option))
    yield from _paths(notes_in(release).get("override_files"))
    settings = (each for each in release.get("set_values") or () if isinstance(each, dict))
    texts = [str(each.get("value")) for each in settings if each.get("value_type") == "file"]
    words = list(map(str, release.get("extra_args") or ()))
    texts += [word for before, word in zip(["", *words], words) if "--set-file" in (before, word.partition("=")[0])]
    yield from (path for text in texts for path in _SET_FILE.findall(text))


def _paths(value: Any) -> Iterator[str]:
    """A template is read on the controller, whatever its path."""
    for entry in value if isinstance(value, list) else [value]:
        path = entry.get("path") if isinstance(entry, dict) else entry
        if isinstance(path, str) and path.startswith(("/", "~")) and not path.endswith(".j2"):
            yield path
