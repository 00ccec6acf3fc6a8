"""Tells from the records whether an umbrella is installed as one release or as many."""

from __future__ import annotations

from .._base.errors import Failure, Warn
from .._helm.client import Helm
from .._helm.store import Store
from .._model import stamp
from .._model.chart import Chart
from .._model.dependencies import enabled_subcharts, subcharts_of
from .._model.dependencies import name_of as dependency_name
from .._model.manifest import dig
from .._model.merge import merge
from .._model.record import Record
from .._model.release import ReleaseInputs
from .._model.request import ReleaseRequest
from .._sources.inputs import read_inputs


class Layout:
    def __init__(
        self, request: ReleaseRequest, inputs: ReleaseInputs | None, store: Store, helm: Helm, warn: Warn
    ) -> None:
        self.request, self.inputs = request, inputs
        self._key, self._store, self._helm, self._warn = request.key, store, helm, warn

    def is_split(self) -> bool:
        wanted, existing = self.request.split, self._is_split_now()
        if existing is not None and existing != wanted.enabled and not wanted.keep_layout:
            raise Failure(
                f"It is installed {'split' if existing else 'whole'}, and a change would make Helm delete its objects. "
                f"Set split to {str(existing).lower()}, or uninstall it first."
            )
        split = wanted.enabled if existing is None else existing
        if wanted.only is not None and not split:
            raise Failure("only selects subcharts of a split umbrella. Set split, or remove only.")
        return split

    def _is_split_now(self) -> bool | None:
        """Returns None if nothing of the release exists that would tell."""
        key, wanted, parent = self._key, self.request.split, self._store.history(self._key).current
        if parent and parent.labels.get(stamp.UMBRELLA) == key.name:
            return True
        if parent and (parent.stamp or any(each.source.split("/")[1:2] == ["charts"] for each in parent.manifest)):
            return False
        if parent is None and self.inputs and not self.inputs.chart.subcharts:
            return None
        if self.labelled_pieces():
            return True
        if self.inputs is None and parent is None and (wanted.enabled or wanted.keep_layout):
            return True if self._store.ever_labelled(stamp.UMBRELLA, key) else None
        return True if self.plugin_pieces() else None

    def labelled_pieces(self) -> list[str]:
        return [
            name for name, record in self._installed().items() if record.labels.get(stamp.UMBRELLA) == self._key.name
        ]

    def plugin_pieces(self) -> list[str]:
        """Returns the releases that ONAP's deploy plugin made beside this parent."""
        key = self._key
        if not self._store.history(key).current:
            return []
        candidates = [name for name, x in self._installed().items() if name.startswith(f"{key.name}-") and not x.stamp]
        if not candidates:
            return []
        try:
            chart = (self.inputs or read_inputs(self.request.sources, self._helm)).chart
        except Failure:  # an uninstall needs no chart
            self._warn(f"Without its chart, nothing tells whether {key} owns {', '.join(candidates)}. They stay.")
            return []
        # If we have taken the parent over, the proof is in the last revision that we did not make.
        theirs = [each for each in self._store.reread(key).records if stamp.ACTION not in each.labels]
        plain = self.plain_releases(chart).items() if theirs else ()
        return [record.key.name for name, record in plain if made_by_plugin(record, name, theirs[-1], chart)]

    def plain_releases(self, umbrella: Chart) -> dict[str, Record]:
        """Returns, by subchart, the releases that plain Helm made of that chart and under that name."""
        installed = self._installed()
        named = ((each, installed.get(f"{self._key.name}-{each.name}")) for each in subcharts_of(umbrella))
        return {
            each.name: record
            for each, record in named
            if record and not record.stamp and dig(record.payload, "chart", "metadata", "name") == each.chart.name
        }

    def _installed(self) -> dict[str, Record]:
        histories = self._store.in_namespace(self._key.namespace).items()
        return {name: history.current for name, history in histories if history.current}


def made_by_plugin(piece: Record, subchart: str, parent: Record, umbrella: Chart) -> bool:
    """The plugin leaves no mark, but its records differ from those of two unrelated releases.

    It installs the parent with the subchart enabled but taken out, and gives every release the parent's globals.
    """
    config = parent.payload.get("config") or {}
    values = merge([dig(parent.payload, "chart", "values") or {}, config])
    listed = map(dependency_name, dig(parent.payload, "chart", "metadata", "dependencies") or ())
    if subchart in listed or subchart not in (each.name for each in enabled_subcharts(umbrella, values)):
        return False
    shares_globals = bool(values.get("global")) and values["global"] == dig(piece.payload, "config", "global")
    return shares_globals or dig(config, subchart, "enabled") is True
