"""What we record on a release: labels on Helm's own record. docs/architecture.md describes the format."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import NamedTuple

FORMAT = "1"
_PREFIX = "chartlayers.helm/"

FORMAT_LABEL = _PREFIX + "format"
ACTION = _PREFIX + "action"
CLAIM = _PREFIX + "claim"
ASKED_FOR = _PREFIX + "asked-for"  # the revision that release_rollback made, as against rollback_on_failure
UNPROVEN = _PREFIX + "unproven"  # the revisions, joined by dots, that have yet to pass their gates
RECONCILED = _PREFIX + "reconciled"  # the revision whose objects have lost the fields that Helm left on them
STACK = _PREFIX + "stack"
LINEAGE = _PREFIX + "lineage"
INSTANCE = _PREFIX + "instance"
DECLARED = _PREFIX + "declared"  # the instance is one that the user gave, not the name of the host
PROVED = _PREFIX + "proved"
SHARED = _PREFIX + "shared"
UMBRELLA = _PREFIX + "umbrella"
MARKS = (STACK, LINEAGE, INSTANCE, DECLARED, PROVED, SHARED, UMBRELLA)  # these say whose the release is
SUBCHART = _PREFIX + "subchart."  # with a name, a further mark: the parent of a split has one for each of its releases
CAPABILITIES = _PREFIX + "capabilities"
APPLIED = _PREFIX + "applied"  # the revision, a dot, and the digest of its options with only the patches that matched
NAMESPACE_LABELS = _PREFIX + "namespace-labels"  # their digest, which tells a new label from one that has drifted
RUN = _PREFIX + "run."  # with a run's id, the start of the names of the labels that hold its note
SECRET_KEYS = _PREFIX + "secret-keys"
SPARED = _PREFIX + "spared"  # an annotation of the stored chart
CRDS = _PREFIX + "crds"  # an annotation of the stored chart, since names do not fit in a label
REPLACED = _PREFIX + "replaced"  # an annotation of the stored chart: the maps whose defaults `key=` took out of it
# A generated chart has its templates in a folder of this name. Up to version 1.1.0 they were in such a subchart.
RENDERED_SUBCHART = "chartlayers-rendered"


class Fingerprint(NamedTuple):
    chart: str
    values: str
    options: str


class Stamp(NamedTuple):
    """Helm copies labels to later revisions that others make, so the stamp names the one that it is true of."""

    revision: int
    fingerprint: Fingerprint
    capabilities: str | None = None
    applied: str | None = None  # if the release has had patches, its options with only those that matched an object

    def labels(self) -> dict[str, str]:
        digests = {_PREFIX + part: digest for part, digest in self.fingerprint._asdict().items()}
        digests.update({CAPABILITIES: self.capabilities} if self.capabilities else {})
        digests.update({APPLIED: f"{self.revision}.{self.applied}"} if self.applied else {})
        return {FORMAT_LABEL: FORMAT, _PREFIX + "revision": str(self.revision), **digests}

    @classmethod
    def read(cls, labels: Mapping[str, str]) -> Stamp | None:
        revision = labels.get(_PREFIX + "revision", "")
        if labels.get(FORMAT_LABEL) != FORMAT or not revision.isdigit():
            return None
        fingerprint = Fingerprint(*(labels.get(_PREFIX + part, "") for part in Fingerprint._fields))
        of_revision, _, applied = labels.get(APPLIED, "").partition(".")  # an upgrade inherits the label
        return cls(int(revision), fingerprint, labels.get(CAPABILITIES), applied if of_revision == revision else None)


def claim(status: str, revision: int) -> str:
    """Says that a run that holds the release's Lease puts this revision into this pending status."""
    return f"{status}.{revision}"


def original_source(source: str) -> str:
    """Returns the template that a stored document came from, also if it went through a generated chart."""
    return re.sub(rf"^[^/]+/(charts/{RENDERED_SUBCHART}/templates|templates/{RENDERED_SUBCHART})/", "", source)
