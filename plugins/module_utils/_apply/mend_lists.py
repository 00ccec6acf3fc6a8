"""Mends the lists that Helm's patch gets wrong, since two of their entries share the key by which it merges them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from .._base.errors import Failure
from .._base.process import Meanwhile
from .._kube.api import ApiFailure
from .._model.manifest import Document, Object, Ref, dig
from .._model.prediction import Method, predict
from .._model.record import Record
from .._model.repeated_keys import confused_lists, with_wanted_entries
from .context import Tools

_ATTEMPTS = 5  # a controller writes the status right after Helm's patch


@contextmanager
def mending_lists(expected: Sequence[Document], tools: Tools) -> Iterator[list[Meanwhile]]:
    """Helm runs within the block. A workload is mended as soon as Helm has patched it, since Helm may wait for it."""
    mender = _Mender(expected, tools.revisions.history.possibly_live, tools)
    yield [mender.mend_patched] if mender.affected else []
    mender.mend(list(mender.affected))


def finish_mending(earlier: Sequence[Record], tools: Tools) -> bool:
    """Helm has made the latest revision over the `earlier` ones, in a run that was killed. Says if a list was wrong."""
    mender = _Mender(tools.revisions.latest.manifest, earlier, tools)
    return mender.mend(list(mender.affected))


class _Mender:
    def __init__(self, expected: Sequence[Document], earlier: Sequence[Record], tools: Tools) -> None:
        self._cluster, self._writer, self._revisions = tools.cluster, tools.writer, tools.revisions
        revisions = [self._by_ref(record.manifest) for record in earlier]
        patches = (predict(Method.PATCH, ref, item, revisions) for ref, item in self._by_ref(expected).items())
        merged = (each for each in patches if not each.is_two_way)  # a two-way patch writes each list whole
        self.affected = {x.ref: x for x in merged if any(any(confused_lists(old, x.wanted)) for old in x.stored)}
        self._unpatched = {ref: each.wanted for ref, each in self.affected.items()}
        self._before = self._pod_templates()

    def mend_patched(self) -> None:
        with suppress(Failure):  # it is tried again, at the latest when Helm has ended
            patched = [ref for ref, now in self._pod_templates().items() if now != self._before.get(ref)]
            self.mend(patched)
            for ref in patched:
                del self._unpatched[ref]

    def mend(self, refs: Sequence[Ref]) -> bool:
        """Helm's record says what the lists should hold, since the chart may have rendered random values."""
        if not refs:
            return False
        wanted = self._by_ref(self._revisions.reread().records[-1].manifest)
        mended = [ref for ref in refs if ref in wanted and self._mend(ref, wanted[ref])]
        return bool(mended)

    def _mend(self, ref: Ref, wanted: Object) -> bool:
        for attempts_left in reversed(range(_ATTEMPTS)):
            mended = live = self._cluster.live([(ref, wanted)]).get(ref)
            if not mended:
                break
            for old in reversed(self.affected[ref].stored):
                mended = with_wanted_entries(mended, old, wanted)
            try:
                if mended != live:
                    self._writer.replace(mended)
                return mended != live
            except ApiFailure as error:  # the server's words may quote the object
                if not (error.conflict and attempts_left):
                    raise Failure(
                        f"Helm's patch left {ref} with wrong ports or variables, since the chart repeats one, and the "
                        "server refused to correct them. Compare it with `helm get manifest`, and edit it by hand."
                    ) from None
        return False

    def _by_ref(self, documents: Sequence[Document]) -> dict[Ref, Object]:
        return self._cluster.by_ref((each for each in documents if not each.hooks), self._revisions.key.namespace)

    def _pod_templates(self) -> dict[Ref, object]:
        live = self._cluster.live(self._unpatched.items())
        return {ref: dig(item, "spec", "template") for ref, item in live.items()}
