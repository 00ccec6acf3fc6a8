"""Runs override_file with plain data, and tells it which values are secret."""

from __future__ import annotations

from typing import Any

from ..module_utils._base.errors import Failure
from ..module_utils._model.secrecy import declared_leaves
from ..plugin_utils._action import Action, Result
from ..plugin_utils._inventory.application import secret_keys
from ..plugin_utils._inventory.render import Renderer
from ..plugin_utils._inventory.secrets import task_secrets
from ..plugin_utils._inventory.written import WrittenValues

_MODULE = "chartlayers.helm.override_file"


class ActionModule(Action):
    def work(self) -> Result:
        if self._task.args.get("state") == "absent":
            without_values = {name: value for name, value in self._task.args.items() if name != "layers"}
            return self.run_module(_MODULE, without_values)
        options = {**self._task.args, "layers": self._layers()}
        keys, texts = secret_keys(self.variables), task_secrets(self._task, self.variables)
        found = sorted({path for layer in options["layers"] for path in declared_leaves(layer, keys, texts)})
        options["secret_keys"] = [*(options.get("secret_keys") or ()), *map(list, found)]
        WrittenValues(self._task, self.variables, self._loader).note_layers(str(options.get("dest")))
        return self.run_module(_MODULE, options)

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
