"""Writes a release's objects in each of the forms that the option `manifests` takes."""

from __future__ import annotations

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import yaml

from . import charts, layers
from .history import AWKWARD, CONFIG, SECRET, Release, Step

TEMPLATE = "greeting.yaml.j2"  # It lies beside the playbook.
BRACES = "{{ .Release.Name }} and {{ undefined }}"  # Neither Helm nor Ansible may take this for a template.


def entries(release: Release, step: Step, prefix: str, file: Callable[[object], Path]) -> list[Any]:
    """The first object is the probe. `file` writes its content to a new folder."""
    probe, *rest = charts.plain_objects(release, prefix, awkward=True)
    probe["data"]["text"] = BRACES
    if step.has("secret_values"):
        probe["data"]["login"] = layers.secret(step, "motto")
    login = {"phrase": layers.secret(step, "phrase") if step.has("secret_name") else "none"}
    objects = [probe, _object(SECRET, f"{release.name}-login", stringData=login), *rest]
    forms: list[Callable[[list[Any]], list[Any]]] = [
        list,
        lambda some: [str(file(yaml.safe_dump_all(some)))],
        lambda some: [str(file({"apiVersion": "v1", "kind": "List", "items": some}).parent)],
    ]
    # Each third has one of the forms.
    parts = (objects[start::3] for start in range(3))
    return [entry for at, some in enumerate(parts, step.salt) for entry in forms[at % 3](some)]


def to_encrypt(release: Release, step: Step) -> str:
    return json.dumps(_object(CONFIG, f"{release.name}-banner", data={"banner": layers.secret(step, "banner")}))


def template(step: Step) -> str:
    """Only the role renders this file, for each release that lists it."""
    greeting = "{{ vault_greeting }}" if step.has("vault") else "hello"
    return json.dumps(_object(CONFIG, "{{ app_release.name }}-greeting", data={"greeting": greeting}), indent=1)


def _object(kind: str, name: str, **content: object) -> dict[str, Any]:
    return {"apiVersion": "v1", "kind": kind, "metadata": {"name": f"{name}-{AWKWARD}"}, **content}
