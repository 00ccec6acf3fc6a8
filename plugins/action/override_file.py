"""Runs override_file with plain data, tells it which values are secret, and notes the file in the journal."""

from __future__ import annotations

import os
from typing import Any

from ..module_utils._ansible.controller import NOTES
from ..module_utils._base.errors import Failure
from ..module_utils._model.manifest import dig
from ..module_utils._model.merge import merge
from ..module_utils._secrets.secrecy import secrets_in
from ..module_utils._secrets.secrets import declared_leaves
from ..plugin_utils._action import Action, Result
from ..plugin_utils._inventory.layers import offered_key, secret_keys
from ..plugin_utils._inventory.origins import origins_of
from ..plugin_utils._inventory.render import Renderer
from ..plugin_utils._inventory.secrets import secrets_among, task_secrets
from ..plugin_utils._inventory.written import WrittenValues
from ..plugin_utils._journal import Journal, Written

_MODULE = "chartlayers.helm.override_file"


class ActionModule(Action):
    def work(self) -> Result:
        path = os.path.normpath(str(self._task.args.get("dest")))
        return self._remove(path) if self._task.args.get("state") == "absent" else self._write(path)

    def _remove(self, path: str) -> Result:
        result = self.run_module(_MODULE, {name: value for name, value in self._task.args.items() if name != "layers"})
        journal = Journal(self)
        if not self._task.check_mode:
            journal.forget(path)
        elif result["changed"] or journal.get(path):
            journal.note(Written(path, pending={"removed": True}))
        return result

    def _write(self, path: str) -> Result:
        task, variables, layers = self._task, self.variables, self._layers()
        keys, texts = secret_keys(variables), task_secrets(task, variables)
        found = sorted({key for layer in layers for key in declared_leaves(layer, keys, texts)})
        named = task.args.get("secret_keys") or ()
        content = {"layers": layers, "secret_keys": [*named, *map(list, found)]}
        result = self.run_module(_MODULE, {**task.args, **content})
        checksum, is_pending = result.pop(NOTES)["checksum"], task.check_mode and result["changed"]
        by_name = [dig(merge(layers), *key) for key in named if isinstance(key, list)]
        origins = origins_of(layers, task, variables)
        written = Written(
            path,
            witness=None if is_pending else (path, checksum),
            pending=content if is_pending else None,
            offered_key=offered_key(origins, variables),
            origins=origins,
            secrets=[*secrets_among(texts, layers), *secrets_in(by_name, secret=True)],
            spellings=WrittenValues(task, variables, self._loader).of_layers(),
        )
        Journal(self).note(written)
        return result

    def _layers(self) -> list[Any]:
        """Check the layers here, since Ansible's own check would quote them."""
        layers = self._task.args.get("layers")
        if not isinstance(layers, list):
            raise Failure("layers is not a list. Give a list of dictionaries, lowest first.")
        for index, layer in enumerate(layers):
            if layer is not None and not isinstance(layer, dict):
                raise Failure(f'layers[{index}] is not a dictionary. Write it as "key: value" lines.')
        renderer = Renderer(None, self.variables.raw)
        return [renderer.render(f"layers[{index}]", layer or {}) for index, layer in enumerate(layers)]
