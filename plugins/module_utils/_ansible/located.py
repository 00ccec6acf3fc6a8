"""Settles the options that the role's variables leave open until the target is seen.

A module that only looked would cost a start of its own, so the lookup `inventory` leaves its questions as notes.
"""

from __future__ import annotations

import json
import os
import sys
from functools import partial
from typing import Any

from .._base.errors import Failure, gather
from .._files.chart_tree import find_charts, has_chart
from .._files.file_list import FileList
from .._files.generated import generated_text
from .._files.preview import files_after
from .._helm.client import Helm
from .controller import notes_in, with_notes
from .locks import with_option_applied

Options = dict[str, Any]

_ABOUT_FILES = ("sent_files", "offered_keys", "origins")  # an entry of a stack gets these notes of the task


def reader_of(options: Options, helm: Helm) -> Helm:
    """Returns the Helm that sees the files of a task or an entry. A bundle's entries come from several hosts."""
    written = notes_in(options).get("written")
    if not written:
        return helm
    return helm.once(
        ("written", json.dumps(written)), lambda: helm.reading(files_after(written, helm.workspace, generated_text))
    )


def located(options: Options, helm: Helm) -> Options:
    """Returns the options of a task, and of each of its releases, as a user could have written them."""
    options = with_option_applied(options, helm.files)
    if not options.get("releases"):
        return _settled(options, helm)
    return {**options, "releases": gather(partial(_entry, each, options, helm) for each in options["releases"])}


def _entry(entry: Options, task: Options, helm: Helm) -> Options:
    shared, own = notes_in(task), notes_in(entry)
    of_files = {name: {**shared.get(name, {}), **own.get(name, {})} for name in _ABOUT_FILES}
    return _settled(with_notes(entry, **of_files), reader_of(entry, helm))


def _settled(given: Options, helm: Helm) -> Options:
    options, notes = dict(given), notes_in(given)
    if "override_files" in notes:
        lister = FileList(notes["generated"], notes["skip_generated"], helm.files)
        options["override_files"] = lister.expand(notes["override_files"], notes["label"])
    if "unless_uploaded" in notes and not _is_uploaded(options["chart"], options["chart_tree"], helm):
        if isinstance(notes["unless_uploaded"], str):
            raise Failure(notes["unless_uploaded"])
        options.update(notes["unless_uploaded"])
    if notes.get("split_like_plugin") and _has_deploy_plugin():
        options["split"] = True
    return options


def _is_uploaded(name: str, folder: str, helm: Helm) -> bool:
    tree = os.path.abspath(helm.files.path(folder))
    if not os.path.isdir(tree):
        return False
    sources, problems = helm.once(("charts", tree), partial(find_charts, tree))  # the build will need them too
    return has_chart(tree, name) if problems else any(each.name == name and not each.vendored for each in sources)


def _has_deploy_plugin() -> bool:
    """Follow Helm's rules for its folders, since asking Helm costs a process."""
    usual = "~/Library" if sys.platform == "darwin" else "~/.local/share"
    data = os.environ.get("XDG_DATA_HOME") or os.path.expanduser(usual)
    home = os.environ.get("HELM_DATA_HOME") or os.path.join(data, "helm")
    folders = os.environ.get("HELM_PLUGINS") or os.path.join(home, "plugins")
    return any(os.path.isfile(os.path.join(folder, "deploy", "deploy.sh")) for folder in folders.split(os.pathsep))
