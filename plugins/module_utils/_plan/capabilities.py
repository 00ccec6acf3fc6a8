"""Tells when the cluster has changed in a way that a chart asks about through `.Capabilities`."""

from __future__ import annotations

import json
from collections.abc import Iterable

from .._kube.api import ApiFailure
from .._kube.cluster import Cluster
from .._model.merge import digest
from .._model.release import ReleaseInputs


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
    return sorted({each for each in api_versions if any(f'Has "{each}'.encode() in text for text in texts)})


def _texts(inputs: ReleaseInputs) -> set[bytes]:
    """`tpl` may render any value."""
    values = [inputs.visible(reading) for reading in inputs.values.readings]
    return {*inputs.chart.template_texts(), json.dumps(values).encode()}
