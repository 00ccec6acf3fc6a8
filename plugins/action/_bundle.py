"""Builds one bundle from the variables of all the play's hosts, on the controller."""

from __future__ import annotations

import json
import os
from typing import Any

from ansible.module_utils.common.validation import check_type_list

from ..module_utils._base.errors import Failure
from ..plugin_utils._action import Action, Result
from ..plugin_utils._briefing import briefing
from ..plugin_utils._inventory.application import Application
from ..plugin_utils._inventory.secrets import deployment_secrets
from ..plugin_utils._journal import private_file, write_private
from ..plugin_utils._output import show_report
from ..plugin_utils._progress import run_with_progress

_ADDING_UP = ("releases", "secret_values", "extra_images", "registries", "platforms")


class ActionModule(Action):
    """Each host leaves its releases beside the journal, since a task's result would show their values."""

    _VALID_ARGS = frozenset(("step", "files"))

    def work(self) -> Result:
        return self._collect() if self._task.args["step"] == "collect" else self._build()

    def _collect(self) -> Result:
        application = Application(self.variables)
        task, secrets = briefing(self, application.task(self._task.args["files"]))
        if not (dest := self.variables.text("app_bundle")):
            raise Failure(
                "app_bundle is not set. Name the bundle's folder on the controller, as by -e app_bundle=bundle."
            )
        options = {**self.variables.mapping("app_bundle_options"), "dest": dest}
        secrets += deployment_secrets(self._task, options, self.variables)
        options.update(releases=application.entries(task), secret_values=secrets)
        write_private(private_file(["bundle", self.variables.raw["inventory_hostname"]]), json.dumps(options))
        return {}

    def _build(self) -> Result:
        files = (private_file(["bundle", host]) for host in self.variables.raw["ansible_play_hosts_all"])
        options = _for_all([json.loads(each.read_bytes()) for each in files])
        # The module would start a relative path in the playbook's folder, which is inside this collection.
        paths = {name: options.get(name) for name in ("dest", "base")}
        options.update({name: os.path.abspath(os.path.expanduser(path)) for name, path in paths.items() if path})
        helm = os.path.join(self.variables.text("helm_bin_dir") or "/nowhere", "helm")  # it is meant for the site
        options = {**({"binary_path": helm} if os.path.isfile(helm) else {}), **options}
        result = run_with_progress(self, "chartlayers.helm.bundle_build", options)
        counts = f"{len(result['charts'])} charts, {len(result['images'])} images, {result['size'] / 1e6:.0f} MB"
        show_report(f"Bundle {result['path']}: {counts}\nChecksum: {result['checksum']}\n")
        return result


def _for_all(hosts: list[dict[str, Any]]) -> dict[str, Any]:
    """Return the options of a bundle that serves each of the hosts."""
    options: dict[str, Any] = {}
    for name in sorted({name for host in hosts for name in host}):
        given = [host.get(name) for host in hosts]
        if name in _ADDING_UP:
            options[name] = [item for each in given for item in check_type_list(each or [])]
        elif given.count(given[0]) == len(given):
            options[name] = given[0]
        else:
            variable = "app_bundle" if name == "dest" else f"app_bundle_options.{name}"
            raise Failure(f"The hosts differ in {variable}. Give one for all with -e, or build for each with --limit.")
    takes_all = not all(host.get("platforms") for host in hosts)
    return {**options, "platforms": [] if takes_all else sorted(set(options["platforms"]))}
