"""Builds one bundle from the variables of all the play's hosts, on the controller."""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import Any

from ..module_utils._base.errors import Failure
from ..module_utils._files.stage import Stage
from ..plugin_utils._action import Action, Result
from ..plugin_utils._inventory.application import Application
from ..plugin_utils._inventory.secrets import deployment_secrets
from ..plugin_utils._output import show_report
from ..plugin_utils._progress import run_with_progress

_NEEDS = ".chartlayers-releases.json"


class ActionModule(Action):
    """Each host leaves its releases in its private stage, since a task's result would show their values."""

    _VALID_ARGS = frozenset(("step",))

    def work(self) -> Result:
        return self._collect() if self._task.args["step"] == "collect" else self._build()

    def _collect(self) -> Result:
        upload, files = self.variables.raw["application_upload"], self.variables.raw["application_survey"].get("files")
        application, stage = Application(self.variables), Stage(upload["stage"])
        entries = application.entries(upload, files or [])
        secrets = deployment_secrets(self._task, {"releases": entries}, self.variables)
        needs = {"releases": [stage.with_copies(each) for each in entries], "secret_values": secrets}
        Path(stage.root, _NEEDS).write_text(json.dumps(needs))
        return {}

    def _build(self) -> Result:
        dest, raw = self.variables.text("app_bundle"), self.variables.raw
        if not dest:
            raise Failure(
                "app_bundle is not set. Name the bundle's folder on the controller, as by -e app_bundle=bundle."
            )
        options: dict[str, Any] = {**self.variables.mapping("app_bundle_options"), "releases": [], "secret_values": []}
        for host in raw["ansible_play_hosts_all"]:
            needs = json.loads(Path(raw["hostvars"][host]["application_upload"]["stage"], _NEEDS).read_bytes())
            options.update({name: options[name] + items for name, items in needs.items()})
        options["secret_values"] += deployment_secrets(self._task, options, self.variables)
        # The module would start a relative path in the playbook's folder, which is inside this collection.
        paths = {"dest": dest, "base": options.get("base")}
        options.update({name: os.path.abspath(os.path.expanduser(path)) for name, path in paths.items() if path})
        helm = os.path.join(self.variables.text("helm_bin_dir") or "/nowhere", "helm")  # it is meant for the site
        options = {**({"binary_path": helm} if os.path.isfile(helm) else {}), **options}
        result = run_with_progress(self, "chartlayers.helm.bundle_build", options)
        counts = f"{len(result['charts'])} charts, {len(result['images'])} images, {result['size'] / 1e6:.0f} MB"
        show_report(f"Bundle {result['path']}: {counts}\nChecksum: {result['checksum']}\n")
        return result
