"""Tells when the cluster has changed in a way that a chart asks about through `.Capabilities`.

An unchanged run starts no Helm, so this searches every text that `tpl` can reach. A render then decides.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Sequence

from .._kube.api import ApiFailure
from .._kube.cluster import Cluster
from .._model.merge import digest
from .._model.release import ReleaseInputs

_CAPABILITIES = (b"APIVersions", b"KubeVersion")
_HAS = rb'Has \\?"'  # in the JSON of the values, a quote is escaped


def capabilities_digest(inputs: ReleaseInputs, cluster: Cluster) -> str | None:
    """Returns a digest of the cluster's version and of the API groups that the chart or its values name.

    It is None if the chart does not ask, or if an API that it names does not answer just now.
    """
    texts = _texts(inputs)
    answers: dict[str, object] = {}
    if any(b"KubeVersion" in text for text in texts):
        answers["version"] = cluster.minor_version()
    if any(b"APIVersions" in text for text in texts):
        whole = b"\n".join(texts)
        named = (versions for group, versions in cluster.groups().items() if group.encode() in whole)
        try:
            answers["apis"] = {version: sorted(cluster.kinds(version)) for versions in named for version in versions}
        except ApiFailure as error:
            if not error.status:
                raise
            return None
    return digest(answers) if answers else None


def asks_for(inputs: ReleaseInputs, api_versions: Iterable[str]) -> list[str]:
    """Returns those that a template asks for in so many words."""
    texts = [text for text in _texts(inputs) if b"APIVersions" in text]
    return sorted(
        {each for each in api_versions if any(re.search(_HAS + re.escape(each.encode()), text) for text in texts)}
    )


def may_ask_cluster(inputs: ReleaseInputs) -> bool:
    words = (b"APIVersions", b"lookup")
    return any(word in text for text in _texts(inputs, words) for word in words)


def _texts(inputs: ReleaseInputs, words: Sequence[bytes] = _CAPABILITIES) -> set[bytes]:
    """`tpl` may render any value and any file. Of the files, those count that have an action and one of `words`."""
    texts = {json.dumps([inputs.visible(reading) for reading in inputs.values.readings]).encode()}
    for chart in inputs.chart.family():
        for path, text in chart.files.items():
            is_template = path.startswith("templates/") or path == "values.yaml"
            if is_template or (b"{{" in text and any(word in text for word in words)):
                texts.add(text)
    return texts
