"""Runs values_info, and masks the values that came from a vault."""

from __future__ import annotations

from ansible.module_utils.parsing.convert_bool import boolean

from ..module_utils._base.errors import Failure
from ..plugin_utils._action import Action, Result
from ..plugin_utils._briefing import briefing
from ..plugin_utils._compat import hide_connection_output
from ..plugin_utils._explain.inventory import Vault

_MODULE = "chartlayers.helm.values_info"


class ActionModule(Action):
    _supports_async = True

    def work(self) -> Result:
        options, texts = briefing(self, self._task.args)
        if not texts or boolean(options.get("show_secrets"), strict=False):
            return self.run_module(_MODULE, options)
        if self._task.async_val:
            raise Failure("With async, vault values cannot be masked in the result. Remove it, or set show_secrets.")
        hide_connection_output(self)
        vault = Vault(frozenset(texts))
        try:
            return vault.explanation(self.run_module(_MODULE, options))
        except Failure as failure:
            raise Failure(vault.mask_text(str(failure))) from None
