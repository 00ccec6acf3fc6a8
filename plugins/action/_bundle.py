"""Notes a host's releases beside the journal, where the lookup finds them for the playbook `bundle`."""

from __future__ import annotations

import json

from ..module_utils._base.errors import Failure
from ..plugin_utils._action import Action, Result
from ..plugin_utils._briefing import briefing
from ..plugin_utils._inventory.application import Application
from ..plugin_utils._inventory.deployment import deployed_entries, task_options
from ..plugin_utils._inventory.secrets import deployment_secrets
from ..plugin_utils._journal import private_file, write_private


class ActionModule(Action):
    _VALID_ARGS = frozenset(("files",))
    sends_all_files = True  # another task runs the module, and cannot ask for more

    def work(self) -> Result:
        application = Application(self.variables)
        task, secrets = briefing(self, task_options(application, self._task.args["files"]))
        if not (dest := self.variables.text("app_bundle")):
            raise Failure(
                "app_bundle is not set. Name the bundle's folder on the controller, as by -e app_bundle=bundle."
            )
        options = {**self.variables.mapping("app_bundle_options"), "dest": dest}
        secrets += deployment_secrets(self._task, options, self.variables)
        options.update(releases=deployed_entries(application, task), secret_values=secrets)
        write_private(private_file(["bundle", self.variables.raw["inventory_hostname"]]), json.dumps(options))
        return {}
