"""Runs chart_build on the files as the earlier tasks left them."""

from __future__ import annotations

from ..module_utils._ansible.controller import with_notes
from ..plugin_utils._action import Action, Result
from ..plugin_utils._briefing import for_target
from ..plugin_utils._journal import Journal


class ActionModule(Action):
    _supports_async = True

    def work(self) -> Result:
        journal = Journal(self)
        journal.note_reading()
        written = for_target(self, journal.entries(), journal.about(self._task.args))
        return self.run_module("chartlayers.helm.chart_build", with_notes(self._task.args, written=written))
