"""Runs values_info, and masks the values that came from a vault."""

from __future__ import annotations

from ansible.module_utils.parsing.convert_bool import boolean

from ..module_utils._base.errors import Failure
from ..plugin_utils._action import Action, Result
from ..plugin_utils._compat import hide_connection_output
from ..plugin_utils._explain.inventory import Vault
from ..plugin_utils._inventory.secrets import deployment_secrets
from ..plugin_utils._inventory.written import WrittenValues

_MODULE = "chartlayers.helm.values_info"


class ActionModule(Action):
    _supports_async = True

    def work(self) -> Result:
        options = WrittenValues(self._task, self.variables, self._loader).for_release(self._task.args)
        show = boolean(options.get("show_secrets"), strict=False)
        texts = [] if show else deployment_secrets(self._task, options, self.variables)
        if not texts:
            return self.run_module(_MODULE, options)
        if self._task.async_val:
            raise Failure("With async, vault values cannot be masked in the result. Remove it, or set show_secrets.")
        hide_connection_output(self)
        vault = Vault(frozenset(texts))
        try:
            return vault.explanation(self.run_module(_MODULE, options))
        except Failure as failure:
            raise Failure(vault.mask_text(str(failure))) from None
