"""Finds and reads those files of a list that lie on the controller: templates, and paths that are relative."""

from __future__ import annotations

import glob
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from ...module_utils._base.errors import Failure
from ...module_utils._files.file_list import ON_CONTROLLER, parse_entry, values_files
from ...module_utils._model.urls import is_url
from .secrets import renders_a_secret
from .variables import Variables

Uploads = Mapping[str, str]  # the folder on the controller, by the one on the target


def with_controller_files(entries: Sequence[Any], option: str, variables: Variables, uploads: Uploads) -> list[Any]:
    """Return the entries, with the files that were found in place of each one that names some on the controller."""
    return [_found(entry, f"{option}[{index}]", variables, uploads) for index, entry in enumerate(entries)]


def controller_paths(entries: Iterable[Any]) -> list[str]:
    return [path for each in entries if isinstance(each, dict) for path in each.get(ON_CONTROLLER, ())]


def role_uploads(variables: Variables) -> Uploads:
    try:
        source = variables.controller_path("app_helm_charts_install_directory")
        return {variables.target_path("app_helm_charts_infra_directory"): str(source)} if source else {}
    except Failure:  # the role names what is wrong with these variables
        return {}


def sent_files(paths: Iterable[str], variables: Variables) -> dict[str, dict[str, Any]]:
    """Return what Helm is to get for each file, and whether all its values are secret."""
    return {path: rendered_file(path, variables) if path.endswith(".j2") else plain_file(path) for path in paths}


def rendered_file(path: str, variables: Variables) -> dict[str, Any]:
    text = variables.render_file(path)
    return {"content": text, "secret": renders_a_secret(Path(path), text, variables)}


def plain_file(path: str) -> dict[str, Any]:
    try:
        return {"content": Path(path).read_bytes().decode(), "secret": False}
    except UnicodeDecodeError:
        raise Failure(f"{path} is not UTF-8 text. Save it as that.") from None
    except OSError as error:
        raise Failure(f'"{path}" cannot be read on the controller: {error.strerror}. Check its mode.') from None


def _found(entry: Any, name: str, variables: Variables, uploads: Uploads) -> Any:
    path, optional = parse_entry(entry, name)
    is_template = path.endswith(".j2")
    if is_url(path) or (os.path.isabs(path) and not is_template):
        return entry
    if path.startswith("~") and not is_template:
        raise Failure(
            f'{name} "{path}" starts with "~", which may mean a home on either machine. '
            "Write its whole path on the target, or a relative path on the controller."
        )
    places = list(dict.fromkeys(places_of(os.path.expanduser(path), variables, uploads)))
    for folder, rest in places:
        file = os.path.join(folder, rest)
        matches = [file] if os.path.exists(file) else sorted(glob.glob(os.path.join(glob.escape(folder), rest)))
        if matches:
            return {ON_CONTROLLER: [each for match in matches for each in values_files(match)]}
    if optional:
        return {ON_CONTROLLER: []}
    reason = "is a template" if is_template else "is not an absolute path"
    raise Failure(
        f'{name} "{path}" {reason}, so it must be on the controller. Correct the path, or create one of: '
        + ", ".join(os.path.join(*place) for place in places)
    )


def places_of(path: str, variables: Variables, uploads: Uploads) -> Iterator[tuple[str, str]]:
    """A path among the uploaded charts stands for the file that is uploaded to it."""
    if not os.path.isabs(path):
        yield from ((str(folder), path) for folder in variables.search_folders)
        return
    normal = Path(os.path.normpath(path))
    uploaded = next(filter(normal.is_relative_to, uploads), None)
    if uploaded:
        yield uploads[uploaded], str(normal.relative_to(uploaded))
    else:
        yield "/", path.lstrip("/")
