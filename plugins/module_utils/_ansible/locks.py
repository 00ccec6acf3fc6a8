"""Carries a lock's pins to each release, as a note. The role writes that note too, so every module obeys a lock."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any

from .._base.errors import Failure
from .._base.user_files import Files, read_file
from .._base.yaml.reader import MAX_BYTES
from .._model.lock import Pins, ReleaseLock
from .._model.lock_file import Lock, Section, entries_named, lock_of, read_lock
from .controller import notes_in, with_notes

Options = dict[str, Any]

_REMEDY = "Run the playbook chartlayers.helm.lock to update it."


def with_pins(release: Mapping[str, Any], entries: Section, file: str, remedy: str) -> Options:
    """`entries` are those that may be the release's, of which its namespace chooses one."""
    documents = {key: pins.document() for key, pins in entries.items()}
    return with_notes(release, lock={"entries": documents, "file": file, "remedy": remedy})


def lock_in(release: Mapping[str, Any]) -> ReleaseLock | None:
    note = notes_in(release).get("lock")
    if not note:
        return None
    entries, name = note["entries"], release.get("name")
    entry = entries.get(f"{release.get('namespace')}/{name}") or entries.get(name)
    return ReleaseLock(Pins.of(entry) if entry else Pins(), note["file"], note["remedy"])


def with_option_applied(options: Options, files: Files) -> Options:
    """Returns a task's options with the pins of its option `lock` on each release."""
    if options.get("lock") is None:
        return options
    file, lock = _read(options["lock"], files)

    def pinned(release: Options) -> Options:
        name = str(release.get("name") or release.get("release_name") or "")
        if not name and release is options:
            raise Failure("lock needs name. Give the name of the release whose pins apply.")
        entries: Section = {}
        for section in lock.values():
            for key, pins in entries_named(section, name).items():
                if entries.setdefault(key, pins) != pins:
                    raise Failure(
                        f'The lock file {file} pins "{key}" differently for two applications. '
                        "Give lock a file that holds one of them."
                    )
        return with_pins(release, entries, file, _REMEDY)

    if "releases" in options:
        return {**options, "releases": list(map(pinned, options["releases"] or ()))}
    return pinned(options)


def _read(given: Any, files: Files) -> tuple[str, Lock]:
    label = "in the option lock"
    if not isinstance(given, str):
        return label, lock_of(given, label)
    if not given.strip():
        raise Failure("lock is empty. Give the lock file, or leave the option out.")
    if "\n" in given:
        return label, read_lock(given.encode(), label)
    try:
        return given, read_lock(read_file(files.path(os.path.expanduser(given)), MAX_BYTES), given)
    except OSError as error:
        raise Failure(
            f'lock "{given}" cannot be read on the target: {error.strerror}. Correct the path. For a file on the '
            "controller, give its content by the lookup ansible.builtin.file."
        ) from None
