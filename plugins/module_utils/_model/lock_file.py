"""Reads and writes a lock file. docs/locks.md describes the format, which every later version must open."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping
from typing import Any

from .._base.errors import Failure
from .._base.yaml.reader import mark_of, read_stream, walk
from .._base.yaml.writer import write_document
from .lock import Pin, Pins
from .versions import parse_version

KIND = "chartlayers.helm lock"
FORMAT = 1

# A release's key is its name, or namespace/name if the application has two releases of that name.
Section = dict[str, Pins]
Lock = dict[str, Section]  # by application, since several may be deployed to one host

_HEADER = "# The playbook chartlayers.helm.lock writes this file. Commit it with the inventory.\n"
_CONFLICT = re.compile(rb"^(\xef\xbb\xbf)?(<{7}|={7}|>{7})(\s|$)", re.MULTILINE)
_OF_A_LIST = re.compile(r"^ {6}[- ] ", re.MULTILINE)
_ADVICE = "Correct it, restore the file from version control, or delete the file and run chartlayers.helm.lock."


def lock_text(lock: Lock) -> str:
    applications = {name: {key: lock[name][key].document() for key in sorted(lock[name])} for name in sorted(lock)}
    text = write_document({"kind": KIND, "format": FORMAT, "applications": applications})
    return _HEADER + _OF_A_LIST.sub(r"  \g<0>", text)  # ansible-lint wants a list indented, which libyaml cannot do


def read_lock(text: bytes, file: str) -> Lock:
    name = f"The lock file {file}"
    if conflict := _CONFLICT.search(text):
        line = text.count(b"\n", 0, conflict.start()) + 1
        raise Failure(
            f"{name}, line {line}: a merge conflict is unresolved. Keep the version and the digest of one side, "
            "and delete the markers."
        )
    stream = read_stream(text, name, located=True, verbatim=True)  # verbatim, so that 1.10 stays 1.10
    documents = [each for each in stream.documents if each is not None]
    if stream.tags:
        raise Failure(f"{name}, line {stream.tags[0][1]}: a lock takes no tag such as {stream.tags[0][0]}. {_ADVICE}")
    if len(documents) != 1:
        raise Failure(f"{name} {'holds several YAML documents' if documents else 'is empty'}. {_ADVICE}")
    return lock_of(documents[0], file)


def lock_of(document: Any, file: str) -> Lock:
    return _Reader(f"The lock file {file}").lock(document)


def entries_named(section: Mapping[str, Pins], name: str) -> dict[str, Pins]:
    """Returns the entries that may be those of a release of this name, in whichever namespace."""
    return {key: pins for key, pins in section.items() if key.rpartition("/")[2] == name}


class _Reader:
    def __init__(self, name: str) -> None:
        self._name = name

    def lock(self, document: Any) -> Lock:
        if not isinstance(document, dict) or document.get("kind") != KIND:
            raise Failure(f'{self._name} lacks the line "kind: {KIND}", so it is damaged or is no lock. {_ADVICE}')
        written = str(document.get("format"))
        if re.fullmatch("[0-9]{1,9}", written) and int(written) > FORMAT:
            raise Failure(f"{self._name} has format {written}. Install the newer chartlayers.helm that wrote it.")
        if written != str(FORMAT):
            raise self._problem(document, "format", f"format is not {FORMAT}")
        for address, _, mark in walk(document):
            if mark and mark.repeats:
                raise Failure(
                    f'{self._name}, line {mark.line}: "{address[-1]}" is also on line {mark.repeats[0]}. '
                    "Delete one of the two."
                )
        self._require_keys(document, ("kind", "format", "applications"), None, "")
        applications = self._map(document, "applications")
        return {name: self._section(self._map(applications, name)) for name in applications}

    def _section(self, releases: Mapping[str, Any]) -> Section:
        return {key: self._pins(releases, key) for key in releases}

    def _pins(self, releases: Mapping[str, Any], key: str) -> Pins:
        entry = self._map(releases, key)
        if "dependencies" not in entry:
            return Pins(self._pin(releases, key, entry))
        self._require_keys(entry, ("dependencies",), releases, key)
        listed = entry["dependencies"]
        if not (isinstance(listed, list) and all(isinstance(each, dict) for each in listed)):
            raise self._problem(entry, "dependencies", "dependencies is not a list of pins")
        pins = {self._pin(listed, str(index), each) for index, each in enumerate(listed)}
        if len({pin[:2] for pin in pins}) < len(pins):
            raise self._problem(entry, "dependencies", "one version of a dependency has two digests")
        return Pins(dependencies=tuple(sorted(pins)))

    def _pin(self, parent: Any, key: str, entry: Mapping[str, Any]) -> Pin:
        self._require_keys(entry, Pin._fields, parent, key)
        for field in Pin._fields:
            if not isinstance(entry[field], str):
                raise self._problem(entry, field, f"{field} is empty, or is not a string in quotes")
        chart, version, digest = (entry[field].strip() for field in Pin._fields)
        if not re.fullmatch(r"\S+/\S+", chart):
            raise self._problem(entry, "chart", "chart is neither a URL nor repo/name")
        if not parse_version(version):
            raise self._problem(entry, "version", "version is not one version, such as 1.10.0")
        found = re.fullmatch("(?:sha256:)?([0-9a-f]{64})", digest.lower())
        if not found:
            raise self._problem(entry, "digest", "digest is not sha256: and 64 hexadecimal digits")
        return Pin(chart, version, f"sha256:{found[1]}")

    def _map(self, parent: Mapping[str, Any], key: str) -> Mapping[str, Any]:
        """Whoever deletes the last entry of a map leaves a null."""
        value = {} if parent[key] is None else parent[key]
        if not isinstance(value, dict):
            raise self._problem(parent, key, f'"{key}" is not a map')
        return value

    def _require_keys(self, entry: Mapping[str, Any], fields: Collection[str], parent: Any, key: str) -> None:
        if unknown := [each for each in entry if each not in fields]:
            raise self._problem(entry, unknown[0], f'"{unknown[0]}" is not one of {", ".join(fields)}')
        if missing := [each for each in fields if each not in entry]:
            raise self._problem(parent, key, f"{missing[0]} is missing")

    def _problem(self, parent: Any, key: str, problem: str) -> Failure:
        mark = mark_of(parent, key)
        return Failure(f"{self._name}{f', line {mark.line}' if mark else ''}: {problem}. {_ADVICE}")
