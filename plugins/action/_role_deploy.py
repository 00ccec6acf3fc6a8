"""Runs helm_install or helm_stack for the role `application`.

As a task of its own, their options would pass through a registered variable, which -v prints.
"""

from __future__ import annotations

from typing import Any

from ..plugin_utils._role.action import Action, Result
from ..plugin_utils._role.application import Application
from ..plugin_utils._role.masking import censor


class ActionModule(Action):
    _VALID_ARGS = frozenset(("survey",))

    def work(self) -> Result:
        application, survey = Application(self.variables), self._task.args["survey"]
        action = self._load_action(application.module, application.options(survey))
        censor(action, survey.get("stage"), application.vault_secrets)
        try:
            return self.adopt(dict(action.run(task_vars=self._task_vars)))
        finally:
            action.cleanup()

    def _load_action(self, name: str, options: dict[str, Any]) -> Any:
        task = self._task.copy(exclude_tasks=True)
        task.action, task.args = name, options
        return self._shared_loader_obj.action_loader.get(
            name,
            task=task,
            connection=self._connection,
            play_context=self._play_context,
            loader=self._loader,
            templar=self._templar,
            shared_loader_obj=self._shared_loader_obj,
        )
