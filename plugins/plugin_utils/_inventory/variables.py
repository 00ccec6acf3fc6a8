"""Reads one host's variables by type. An empty variable counts as unset, as in ONAP's inventories."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import yaml
from ansible.module_utils.parsing.convert_bool import boolean
from ansible.parsing.dataloader import DataLoader
from ansible.template import Templar

from ...module_utils._base.errors import Failure
from .._compat import files_without_positions, source_file
from .render import OMITTED, Renderer
from .vault import names_in_encrypted

ROLES = Path(__file__).resolve().parents[3] / "roles"
_KINDS: dict[type, str] = {dict: "a dictionary", list: "a list", str: "a text"}


class Variables:
    def __init__(self, templar: Any, raw: Mapping[str, Any], loader: Any = None) -> None:
        self.raw, self._loader = raw, loader
        self._templar = templar.copy_with_new_env(available_variables=raw)
        self._rendered: dict[str, Any] = {}

    def of(self, raw: Mapping[str, Any]) -> Variables:
        return Variables(self._templar, raw, self._loader)

    def with_facts(self, facts: Mapping[str, Any]) -> Variables:
        """Return the variables as the next task will see them."""
        short = {name.removeprefix("ansible_"): value for name, value in facts.items()}
        return self.of({**facts, **self.raw, "ansible_facts": {**self.raw.get("ansible_facts", {}), **short}})

    def render(self, name: str, raw: Any) -> Any:
        value = Renderer(self._templar, self.raw).render(name, raw)
        return None if value is OMITTED or value == "" else value

    def render_file(self, path: str) -> str:
        return Renderer(self._templar, self.raw).render_file(path)

    def needs_vault_password(self, template: str, is_file: bool = False) -> bool:
        """The lookup `file` decrypts in silence. Whether it did shows when it has no password."""
        loader = DataLoader()
        loader.set_basedir(str(self.search_folders[0]))
        try:
            renderer = Renderer(Templar(loader, self.raw), self.raw)
            (renderer.render_file if is_file else partial(renderer.render, "value"))(template)
        except Failure:
            return True
        return False

    @property
    def from_json_vaults(self) -> set[str]:
        """Return the names of those variables from a vault whose values do not show it."""
        return names_in_encrypted(files_without_positions(self._loader), self.raw)

    def get(self, name: str) -> Any:
        if name not in self._rendered:
            self._rendered[name] = self.render(name, self.raw.get(name))
        return self._rendered[name]

    def is_default(self, name: str) -> bool:
        """Tell whether the user left the variable to our roles."""
        if name not in self.raw:
            return True
        if (file := source_file(self.raw[name])) is not None:
            return bool(file) and Path(file).resolve().is_relative_to(ROLES)
        defaults = (yaml.safe_load(path.read_bytes()) for path in ROLES.glob("*/defaults/main.yml"))
        return any(name in each and each[name] == self.raw[name] for each in defaults)

    def text(self, name: str) -> str | None:
        value = self.get(name)
        if isinstance(value, float):
            raise Failure(f"{name} is the number {value}, which may have lost digits. Put it in quotes.")
        return str(value) if type(value) is int else self._typed(name, str)

    def mapping(self, name: str) -> dict[str, Any]:
        return self._typed(name, dict) or {}

    def items(self, name: str) -> list[Any]:
        return self._typed(name, list) or []

    def flag(self, name: str) -> bool | None:
        try:
            return None if self.get(name) is None else bool(boolean(self.get(name)))
        except TypeError:
            raise Failure(f"{name} is neither true nor false. Write one of the two.") from None

    def target_path(self, name: str) -> str:
        path = self.text(name) or ""
        if not os.path.isabs(path):
            raise Failure(f'{name} "{path}" is not an absolute path. Write its whole path on the target.')
        return os.path.normpath(path)

    @property
    def search_folders(self) -> list[Path]:
        """Our own playbooks lie inside the collection, so the playbook's folder alone would not do."""
        folders = (self.raw.get("playbook_dir"), self.raw.get("inventory_dir"), os.getcwd())
        return [Path(folder) for folder in dict.fromkeys("".join(folder) for folder in folders if folder)]

    def controller_path(self, name: str, required: bool = True) -> Path | None:
        """Return None if nothing is there, which is an error if the user set a required variable."""
        path = self.text(name)
        if path is None:
            return None
        return self.find(name, path, required and not self.is_default(name))

    def find(self, name: str, path: str, required: bool, further: Sequence[Path] = ()) -> Path | None:
        """Look on the controller for the path that the variable or the option `name` holds."""
        places = dict.fromkeys(folder / os.path.expanduser(path) for folder in (*self.search_folders, *further))
        found = next((place for place in places if place.exists()), None)
        if found is None and required:
            raise Failure(
                f'{name} "{path}" does not exist on the controller. '
                f"Correct it, or create one of: {', '.join(map(str, places))}"
            )
        return found

    def _typed(self, name: str, kind: type) -> Any:
        value = self.get(name)
        if value is None or isinstance(value, kind):
            return value
        found = _KINDS.get(type(value), "a number or a boolean")
        hint = f""" -e {name}=... always gives a text; use -e '{{"{name}": ...}}'.""" if isinstance(value, str) else ""
        raise Failure(f"{name} is {found}. Write it as {_KINDS[kind]}.{hint}")
