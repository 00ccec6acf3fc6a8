"""Reads the option `manifests`, and makes a chart that emits its objects as they are."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from .._base.errors import Failure, gather
from .._base.user_files import read_file
from .._base.yaml.reader import MAX_BYTES, mark_of
from .._base.yaml.writer import write_document
from .._files.bundle_folder import require_checksum
from .._files.file_list import FileList
from .._helm.client import Helm
from .._helm.pull import download
from .._model.chart import Chart
from .._model.layers import HOTFIX, Layer, Values
from .._model.listed import Listed
from .._model.manifest import HOOK, Object, annotations_of, dig, group_of, name_of
from .._model.merge import scalars
from .._model.release import ReleaseInputs
from .._model.request import SentFile, Sources
from .._model.urls import is_url, shown_url
from .._secrets.in_objects import parsed_secrets
from .bundled import bundle_index
from .layers import read_layer
from .sops import decrypted, refuse_ciphertext
from .strict_yaml import as_yaml, strict_documents

_HOLDER = "objects"
_API_VERSION = re.compile(r"([a-z0-9.-]+/)?[a-z0-9-]+")
_SET_BY_THE_SERVER = ("resourceVersion", "uid", "managedFields")


class _Found(NamedTuple):
    item: Object
    place: str  # its file and line, or its place in the option
    secret: bool = False  # all its values are


def read_manifests(entries: Sequence[Listed], sources: Sources, helm: Helm) -> ReleaseInputs:
    """The release gets no values, so that an edit of those that a stack shares does not upgrade it."""
    sections = tuple(
        read_layer(path, f"umbrella_files[{index}]", sources, helm).section(sources.section)
        for index, path in enumerate(sources.umbrella_files)
    )
    _refuse_values(sections, sources, helm)
    if bundle := sources.chart.bundle:  # it says which images image_registry moves
        require_checksum(bundle_index(bundle, helm), Path(bundle), sources.chart.bundle_checksum)
    found = [each for part in gather(partial(_objects, x, sources, helm) for x in entries) for each in part]
    if not found:
        raise Failure(
            "manifests holds no object, so all objects of the release would be deleted. "
            "List some, or remove the release with state: absent."
        )
    _refuse_repeats(found)
    secrets = {text for each in found if each.secret for text in _secret_texts(each.item)}
    given = sources.given
    values = Values(
        secret_texts=given.secret_texts | secrets, stack=given.stack, origins=given.origins, unused=sections
    )
    places = [(each.item, each.place) for each in found]
    return ReleaseInputs(_chart([each.item for each in found]), values, places=places)


def _refuse_values(sections: Sequence[Layer], sources: Sources, helm: Helm) -> None:
    """Globals pass, since they are written for every release, and the role adds one by itself."""
    layers = [Layer.inline(HOTFIX, sources.top_values)]
    for index, path in enumerate(sources.override_files):
        layers.append(read_layer(path, f"override_files[{index}]", sources, helm))
    for layer in (*layers, *sections):
        if keys := {key for part in layer.parts(4) for key in part} - {"global", "global="}:
            raise Failure(
                f'{layer.name} gives this release the value "{min(keys)}", but manifests take no values. '
                'Remove it, and use variables in a ".j2" template, or patches.'
            )


def _chart(objects: list[Object]) -> Chart:
    """Each object is a file of a subchart, which Helm neither renders nor stores. So braces stay text."""
    holder, files = {"Chart.yaml": _metadata(_HOLDER)}, {"Chart.yaml": _metadata("manifests")}
    for number, item in enumerate(objects, 1):
        name = f"{number:04}-{item['kind'].lower()}.yaml"
        holder[name] = write_document(item).encode()
        files[f"templates/{name}"] = f'{{{{ .Subcharts.{_HOLDER}.Files.Get "{name}" }}}}'.encode()
    return Chart(files, {_HOLDER: Chart(holder)})


def _metadata(name: str) -> bytes:
    return write_document({"apiVersion": "v2", "name": name, "version": "1.0.0"}).encode()


def _objects(entry: Listed, sources: Sources, helm: Helm) -> list[_Found]:
    if entry.problem:
        raise Failure(entry.problem)
    if isinstance(entry.value, Mapping) and "path" not in entry.value:
        return list(_checked(entry.value, entry.label, None))
    files = entry.files or _on_target(entry, helm)
    steps = (partial(_in_file, name, file, sources, helm) for name, file in files.items())
    return [each for part in gather(steps) for each in part]


def _on_target(entry: Listed, helm: Helm) -> Mapping[str, bytes]:
    path = entry.value
    if not (isinstance(path, str) and path.strip()) or "\n" in path:
        raise Failure(
            f"{entry.label} is neither a path nor an object. Write a path, or a map with apiVersion and kind. "
            "No path can be optional, since the objects of a missing file would be deleted."
        )
    if is_url(path):
        return {shown_url(path): _content(helm.once(("download", path), lambda: str(download(path, helm))), entry)}
    if path.startswith("~"):
        raise Failure(f'{entry.label} "{path}" starts with "~". Write its whole path on the target.')
    path = os.path.abspath(path)
    patterns = [{"path": each, "optional": True} for each in (path, os.path.join(glob.escape(path), "*.j2"))]
    paths = FileList(None, False, helm.files).expand(patterns, entry.label)
    if not paths:
        raise Failure(
            f'{entry.label} "{path}" names no file on the target. Correct the path, or remove the entry. '
            "Of a folder, only the .yaml, .yml and .json files directly in it count."
        )
    if template := next((each for each in paths if each.endswith(".j2")), None):
        raise Failure(f"{template} is a template, so it must be on the controller. Name it by a relative path there.")
    return {each: _content(helm.files.path(each), entry) for each in paths}


def _content(path: str, entry: Listed) -> bytes:
    try:
        return read_file(path, MAX_BYTES)
    except OSError as error:
        raise Failure(
            f'{entry.label}: "{path}" cannot be read: {error.strerror}. Check the file and its mode, or use become.'
        ) from None


def _in_file(name: str, file: bytes | SentFile, sources: Sources, helm: Helm) -> list[_Found]:
    text, secret = (file.content.encode(), file.secret) if isinstance(file, SentFile) else (file, False)
    if text.startswith(b"$ANSIBLE_VAULT;"):
        raise Failure(f'{name} is encrypted with Ansible Vault. Keep it on the controller, and end its name in ".j2".')
    if name.endswith(".j2"):
        name = f"What {name} renders"
    elif not text.strip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n"):  # as a failed download or command leaves it
        raise Failure(f"{name} is empty, so the objects that it held would be deleted. Fill the file, or remove it.")
    documents = strict_documents(text, name)
    # A SopsSecret is for an operator to decrypt.
    if all(isinstance(each, dict) and each.get("kind") != "SopsSecret" for each, _line in documents):
        layer = Layer(name, as_yaml(text))
        plain = decrypted(layer, sources.sops_path, helm)
        refuse_ciphertext(plain)
        if plain is not layer:
            documents, secret = strict_documents(plain.text, name), True
    return [each._replace(secret=secret) for body, line in documents for each in _checked(body, name, line)]


def _checked(body: Any, name: str, line: int | None) -> Iterator[_Found]:
    """Yields the object, or the items of a List."""
    place = f"{name}, line {line}" if line else name
    if not isinstance(body, dict):
        raise Failure(f'{place}: this is not an object. Write maps with apiVersion and kind, and "---" between them.')
    if str(body.get("kind")).endswith("List") and isinstance(body.get("items"), list):
        for index, item in enumerate(body["items"]):
            mark = mark_of(body["items"], index)
            yield from _checked(item, name, mark.line if mark else None)
    elif problem := _problem(body):
        raise Failure(f"{place}: {problem}")
    else:
        yield _Found(body, place)


def _problem(item: Object) -> str | None:
    if group_of(item) == "kustomize.config.k8s.io":
        return "this is a file for kustomize, not an object. List the files that it names, and use patches."
    if not (isinstance(item.get("apiVersion"), str) and _API_VERSION.fullmatch(item["apiVersion"])):
        return "the object has no valid apiVersion. Write it like apiVersion: apps/v1."
    if not (isinstance(item.get("kind"), str) and re.fullmatch(r"[A-Za-z][A-Za-z0-9-]*", item["kind"])):
        return "the object has no valid kind. Write it like kind: Deployment."
    name = dig(item, "metadata", "name")
    if name is None and HOOK in annotations_of(item):
        name = dig(item, "metadata", "generateName")
    if not (name and isinstance(name, str)):
        return f"the {item['kind']} has no metadata.name, or one that is not a string. Write its name, in quotes."
    if copied := [key for key in _SET_BY_THE_SERVER if item["metadata"].get(key)]:
        return f"{item['kind']} {name} has metadata.{copied[0]}, which only the server may set. Remove it."
    return _misread_string(item)


def _misread_string(item: Object) -> str | None:
    """The server would refuse a number or a boolean here, but it takes a forgotten value for an empty string."""
    sections: list[tuple[str, ...]] = [("metadata", "labels"), ("metadata", "annotations")]
    if item["apiVersion"] == "v1" and item["kind"] in ("ConfigMap", "Secret"):
        sections += [("data",), ("stringData",)]
    for section in sections:
        entries, where = dig(item, *section) or {}, f"{'.'.join(section)} of {item['kind']} {name_of(item)}"
        if not isinstance(entries, dict):
            return f'{where} is not a map. Write "key: value" lines.'
        for key, value in entries.items():
            if not isinstance(value, str):
                return f'"{key}" in {where} is not a string. Put its value in quotes.'
    return None


def _refuse_repeats(found: list[_Found]) -> None:
    places: dict[tuple[str, ...], str] = {}
    for item, place, _secret in found:
        identity = (group_of(item), item["kind"], str(dig(item, "metadata", "namespace") or ""), name_of(item))
        if identity in places and HOOK not in annotations_of(item):
            raise Failure(
                f"{place}: {item['kind']} {name_of(item)} is also in {places[identity]}. "
                "List each object once, and change it with patches."
            )
        places[identity] = place


def _secret_texts(item: Object) -> Iterator[str]:
    """The data of a Secret is masked anyway."""
    masked = ("data", "stringData") if item["kind"] == "Secret" else ()
    return parsed_secrets((path, value) for path, value in scalars(item) if path[0] not in masked)
