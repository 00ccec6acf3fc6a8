"""Hands the module plain data, and tells it which values came from a vault."""

from __future__ import annotations

from ..module_utils._errors import Failure
from ..plugin_utils._role.action import Action, Result
from ..plugin_utils._role.render import Renderer
from ..plugin_utils._role.vault import vault_paths, vault_texts


class ActionModule(Action):
    def work(self) -> Result:
        options, raw = self._task.args, self.variables.raw
        if not isinstance(options.get("layers"), list):
            raise Failure("layers is not a list. Give a list of dictionaries, lowest first.")
        layers = []
        for index, layer in enumerate(options["layers"]):
            # Ansible's own check would quote the layer.
            if layer is not None and not isinstance(layer, dict):
                raise Failure(f'layers[{index}] is not a dictionary. Write it as "key: value" lines.')
            layers.append(Renderer(None, raw).render(f"layers[{index}]", layer or {}))
        texts = vault_texts([self._task.get_ds()], raw)
        found = sorted({path for layer in layers for path in vault_paths(layer, texts)})
        secret_keys = [*(options.get("secret_keys") or ()), *map(list, found)]
        return self.run_module(
            "chartlayers.helm.override_file", {**options, "layers": layers, "secret_keys": secret_keys}
        )
