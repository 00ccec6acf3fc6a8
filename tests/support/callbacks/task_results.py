"""Appends each task's result to the file that TASK_RESULTS names, as a line of JSON."""

import json
import os

from ansible.plugins.callback import CallbackBase


class CallbackModule(CallbackBase):
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "notification"
    CALLBACK_NAME = "task_results"

    def v2_runner_on_ok(self, result):
        self.record(result, failed=False)

    def v2_runner_on_failed(self, result, ignore_errors=False):
        self.record(result, failed=True)

    def record(self, outcome, failed):
        # ansible-core 2.19 gave these their public names.
        task, host, result = (
            getattr(outcome, name if hasattr(outcome, name) else f"_{name}") for name in ("task", "host", "result")
        )
        entry = {**result, "failed": failed, "task": task.name, "task_action": task.action, "host": host.name}
        with open(os.environ["TASK_RESULTS"], "a", encoding="utf-8") as log:
            print(json.dumps(entry, default=str), file=log)
