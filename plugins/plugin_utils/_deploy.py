"""Provides the action of helm_install and helm_stack."""

from __future__ import annotations

from typing import Any

from ..module_utils._ansible.discreet import Result, failed
from ..module_utils._base.errors import Failure
from ._action import Action
from ._foreign_defaults import refuse_foreign_cluster
from ._inventory.application import without_aliases
from ._inventory.layers import deployment_secrets
from ._progress import Follower


class DeployAction(Action):
    """The action completes the options, tells the module which texts to mask, and shows its progress."""

    _supports_async = True
    module: str

    def work(self) -> Result:
        options = self.options()
        refuse_foreign_cluster(self._task, options, self._templar, self._connection.transport == "local")
        if secrets := deployment_secrets(self._task, options, self.variables):
            options["secret_values"] = [*(options.get("secret_values") or ()), *secrets]
        if self._task.async_val:
            return self.run_module(self.module, options)
        with Follower(self, self._task_vars.get("inventory_hostname")) as follower:
            try:
                result = self.run_module(self.module, {**options, "progress_id": follower.progress_id})
            except Failure as failure:
                result = failed(failure)
        table = result.get("summary") or []
        if len(table) > 2 and (result.get("changed") or result.get("failed")):
            follower.show(table)
        return result

    def options(self) -> dict[str, Any]:
        options = dict(self._task.args)
        more = options.pop("more_options", None) or {}
        if not isinstance(more, dict):
            raise Failure("more_options is not a dictionary. Give it options of this module.")
        if all(isinstance(each.get("defaults"), dict) for each in (options, more)):
            more = {**more, "defaults": {**without_aliases(options["defaults"]), **without_aliases(more["defaults"])}}
        return {**without_aliases(options), **without_aliases(more)} if more else options
