"""Runs a module on the target's Python, without ansible-playbook and so without its action plugin."""

import json
import subprocess

from tests.support.started import Started
from tools.layout import DEV


class ModuleRunner(Started):
    def __call__(self, name, args, check=False, diff=False, env=None, fails=False):
        return self.finish(self.start(name, args, check, diff, env), fails)

    def start(self, name, args, check=False, diff=False, env=None):
        internal = {"_ansible_check_mode": check, "_ansible_diff": diff, "_ansible_module_name": name}
        arguments = self.folder / f"arguments-{len(self.started)}.json"
        arguments.write_text(json.dumps({"ANSIBLE_MODULE_ARGS": {**args, **internal}}, default=str))
        return self.spawn(
            [self.pairing.python, "-m", f"ansible_collections.chartlayers.helm.plugins.modules.{name}", arguments],
            {"PYTHONPATH": f"{DEV}:{self.pairing.module_path}", **(env or {})},
            stderr=subprocess.PIPE,
        )

    def finish(self, process, fails=False):
        """The module's result. It must have failed if and only if `fails`; None accepts either."""
        stdout, stderr = process.communicate(timeout=600)
        assert stdout.strip().startswith("{"), f"The module crashed:\n{stdout}\n{stderr}"
        result = json.loads(stdout)
        result.pop("_ansible_new_secrets", None)  # ansible-core 2.22 takes these out, to mask them itself
        assert fails is None or bool(result.get("failed")) == fails, result.get("msg") or result
        assert not result.get("deprecations"), result["deprecations"]
        if "warnings" in result:
            # Newer ansible-core wraps the text of a warning.
            result["warnings"] = [
                each if isinstance(each, str) else each["event"]["msg"] for each in result["warnings"]
            ]
        return result
