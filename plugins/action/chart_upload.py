"""Sends the files that chart_upload asks for, and notes the folder in the journal."""

from __future__ import annotations

import os
import uuid
from pathlib import Path

from ..module_utils._ansible.controller import NOTES, with_notes
from ..module_utils._base.errors import Failure
from ..module_utils._files.upload import RECORD
from ..plugin_utils._action import Action, Result
from ..plugin_utils._journal import Journal, Written, private_file
from ..plugin_utils._upload import pack, send, signatures

_MODULE = "chartlayers.helm.chart_upload"


class ActionModule(Action):
    _VALID_ARGS = frozenset(("src", "dest"))

    def work(self) -> Result:
        source, dest = self._source(), self._dest()
        may_be_here = self._connection.transport == "local" or os.path.exists(os.path.join(dest, RECORD))
        listed = signatures(source, Path(dest) if may_be_here else None)
        if not listed:
            return {"dest": dest}
        self._refuse_second_source(source, dest)
        options = with_notes({"src": str(source), "dest": dest}, signatures=listed)
        result = self.run_module(_MODULE, options)
        changes, archive = result.pop(NOTES), private_file(uuid.uuid4().hex)
        if self._task.check_mode and result["changed"]:
            pack(source, changes["wanted"], archive)
            pending = {"wanted": changes["wanted"], "stale": changes["stale"], "archive": str(archive)}
            Journal(self).note(Written(dest, pending=pending, source=str(source)))
            return result
        if changes["wanted"]:
            pack(source, changes["wanted"], archive)
            result = self.run_module(_MODULE, with_notes(options, archive=send(self, str(archive))))
            changes = result.pop(NOTES)
            archive.unlink()
        Journal(self).note(Written(dest, changes["witness"], source=str(source)))
        return result

    def _refuse_second_source(self, source: Path, dest: str) -> None:
        """One application's files may follow another's. Before anything has read those, a merge was surely meant."""
        journal = Journal(self)
        earlier = journal.get(dest)
        if not (earlier and earlier.source) or journal.was_read(earlier):
            return
        if Path(earlier.source).resolve() != source.resolve():
            raise Failure(
                f'This upload would remove the files that an earlier one brought to "{dest}" from "{earlier.source}", '
                "before any task has used them. Give each upload a dest of its own (app_data_path in the roles)."
            )

    def _source(self) -> Path:
        given = str(self._task.args.get("src") or "")
        of_roles = [Path(each, "files") for each in self.variables.raw.get("ansible_search_path", ())]
        found = self.variables.find("src", given, True, of_roles) if given else None
        if found is None:
            raise Failure("src is missing. Name a folder of charts on the controller.")
        return found

    def _dest(self) -> str:
        given = str(self._task.args.get("dest") or "")
        if not os.path.isabs(given):
            raise Failure(f'dest "{given}" is not an absolute path. Write its whole path on the target.')
        return os.path.normpath(given)
