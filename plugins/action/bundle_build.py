"""Runs bundle_build with live progress and masked vault values."""

from __future__ import annotations

from ..module_utils._ansible.controller import notes_in
from ..plugin_utils._action import Action, Result
from ..plugin_utils._briefing import briefing
from ..plugin_utils._inventory.secrets import listed_secrets
from ..plugin_utils._options import options_of
from ..plugin_utils._progress import run_with_progress


class ActionModule(Action):
    _supports_async = True

    def work(self) -> Result:
        options = options_of(self._task)
        if not notes_in(options).get("briefed"):  # the playbook `bundle` does that for each host's releases
            options, secrets = briefing(self, options)
            options["secret_values"] = [*secrets, *listed_secrets(options)]
        return run_with_progress(self, "chartlayers.helm.bundle_build", options)
