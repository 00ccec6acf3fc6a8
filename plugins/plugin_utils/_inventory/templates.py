"""Finds and renders the templates among the role's files. They are read on the controller, never on the target."""

from __future__ import annotations

import glob
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from ...module_utils._base.errors import Failure
from ...module_utils._files.file_list import parse_entry
from ...module_utils._model.urls import is_url
from .secrets import renders_a_secret
from .variables import Variables


def with_templates_found(entries: Sequence[Any], option: str, variables: Variables) -> list[Any]:
    """Return the entries, with {template: path on the controller} for each file that one ending in .j2 names."""
    return [each for index, entry in enumerate(entries) for each in _found(entry, f"{option}[{index}]", variables)]


def templated_files(entries: Sequence[Any], variables: Variables) -> list[dict[str, Any]]:
    """Render the templates among `entries`, for the option of this name."""
    paths = dict.fromkeys(each["template"] for each in entries if isinstance(each, dict) and "template" in each)
    texts = {path: variables.render_file(path) for path in paths}
    return [
        {"path": path, "content": text, "secret": renders_a_secret(Path(path), text, variables)}
        for path, text in texts.items()
    ]


def _found(entry: Any, name: str, variables: Variables) -> list[Any]:
    path, optional = parse_entry(entry, name)
    if is_url(path) or not path.endswith(".j2"):
        return [entry]
    places = list(dict.fromkeys(_places(os.path.expanduser(path), variables)))
    for folder, rest in places:
        file = os.path.join(folder, rest)
        if matches := [file] if os.path.isfile(file) else sorted(glob.glob(os.path.join(glob.escape(folder), rest))):
            return [{"template": each} for each in matches]
    if optional:
        return []
    raise Failure(
        f'{name} "{path}" is a template, so it must be on the controller. Correct the path, or create one of: '
        + ", ".join(os.path.join(*place) for place in places)
    )


def _places(path: str, variables: Variables) -> Iterator[tuple[str, str]]:
    """A path among the uploaded charts stands for the file that is uploaded to it."""
    if not os.path.isabs(path):
        yield from ((str(folder), path) for folder in variables.search_folders)
        return
    uploaded, normal = variables.target_path("app_helm_charts_infra_directory"), Path(os.path.normpath(path))
    if normal.is_relative_to(uploaded) and (source := variables.controller_path("app_helm_charts_install_directory")):
        yield str(source), str(normal.relative_to(uploaded))
    else:
        yield "/", path.lstrip("/")
