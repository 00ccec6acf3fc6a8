"""Tells when the cluster has changed in a way that a chart asks about through `.Capabilities`.

An unchanged run starts no Helm, so this searches every text that `tpl` can reach. A render then decides.
"""

from __future__ import annotations

import re
from collections.abc import Iterable

from .._kube.api import ApiFailure
from .._kube.cluster import Cluster
from .._model.merge import digest
from .._model.release import ReleaseInputs
from .._templates.texts import texts_for

_CAPABILITIES = (b"APIVersions", b"KubeVersion")
_HAS = rb'Has \\?"'  # in the JSON of the values, a quote is escaped


def capabilities_digest(inputs: ReleaseInputs, cluster: Cluster) -> str | None:
    """Returns a digest of the cluster's version and of the API groups that the chart or its values name.

    It is None if the chart does not ask, or if an API that it names does not answer just now.
    """
    texts = texts_for(inputs, *_CAPABILITIES)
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
    texts = [text for text in texts_for(inputs, *_CAPABILITIES) if b"APIVersions" in text]
    return sorted(
        {each for each in api_versions if any(re.search(_HAS + re.escape(each.encode()), text) for text in texts)}
    )


def may_ask_cluster(inputs: ReleaseInputs) -> bool:
    words = (b"APIVersions", b"lookup")
    return any(word in text for text in texts_for(inputs, *words) for word in words)
