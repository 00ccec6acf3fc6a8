"""Runs values_info, and masks the values that came from a vault, which only the controller knows."""

from __future__ import annotations

from typing import Any

from ansible.module_utils.parsing.convert_bool import boolean

from ..module_utils._ansible.controller import with_notes
from ..module_utils._ansible.options import RELEASE, RUN, STACKED
from ..module_utils._ansible.requests import skips_schemas
from ..module_utils._base.errors import Failure
from ..module_utils._model.merge import with_scalars
from ..module_utils._secrets.secrecy import MASK, masked
from ..module_utils._secrets.secrets import Secrets
from ..modules.values_info import OPTIONS
from ..plugin_utils._action import Action, Result
from ..plugin_utils._briefing import briefing
from ..plugin_utils._compat import hide_connection_output
from ..plugin_utils._inventory.secrets import listed_secrets, task_secrets
from ..plugin_utils._options import options_of

_MODULE = "chartlayers.helm.values_info"
_OF_DEPLOYMENTS = {*RELEASE, *STACKED, *RUN} - OPTIONS.keys()


class ActionModule(Action):
    _supports_async = True

    def work(self) -> Result:
        given, used = briefing(self, options_of(self._task))
        ignored = _OF_DEPLOYMENTS - self._task.args.keys()  # more_options may hold those
        options = {name: value for name, value in given.items() if name not in ignored}
        if skips_schemas(given):
            options = with_notes(options, offered_keys={})
        used += listed_secrets(given)
        if boolean(options.get("show_secrets"), strict=False) or (self._task.async_val and not used):
            return self.run_module(_MODULE, options)
        if self._task.async_val:
            raise Failure("With async, vault values cannot be masked in the result. Remove it, or set show_secrets.")
        # A file on the target may hold any of the host's vault values.
        self._secrets = Secrets(task_secrets(self._task, self.variables).union(used))
        if not self._secrets.texts:
            return self.run_module(_MODULE, options)
        hide_connection_output(self)
        try:
            result = self.run_module(_MODULE, options)
        except Failure as failure:
            raise Failure(self._secrets.mask_text(str(failure))) from None
        return {
            **result,
            "final_values": self._hidden(result["final_values"]),
            "origins": list(map(self._origin, result["origins"])),
            "removed": list(map(self._origin, result["removed"])),
            "findings": [{**each, "hint": self._secrets.mask_text(each["hint"])} for each in result["findings"]],
        }

    def _origin(self, origin: Result) -> Result:
        value = self._hidden(origin["value"])
        is_secret = value != origin["value"]  # what a vault value replaces is likely a secret too
        shadows = [{**each, "value": masked(self._hidden(each["value"]), is_secret)} for each in origin["shadows"]]
        return {**origin, "value": value, "shadows": shadows}

    def _hidden(self, value: Any) -> Any:
        return with_scalars(value, lambda _path, scalar: MASK if self._holds_secret(str(scalar)) else scalar)

    def _holds_secret(self, text: str) -> bool:
        return text.strip() in self._secrets.texts or self._secrets.mask_text(text) != text
