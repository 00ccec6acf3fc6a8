"""Gives each change its one `ReleaseSecrets`."""

from __future__ import annotations

from .._base.errors import Failure
from .._change.changes import Change, Deploy, RollBack
from .._change.decide import INSTALL
from .._helm.client import Helm
from .._kube.cluster import Cluster
from .._model.layers import Values
from .._model.manifest import Document
from .._model.record import Record
from .._render.renderer import Renderer
from .._secrets.given import given_secrets
from .._secrets.release import ReleaseSecrets
from .._secrets.secrecy import without_dumps
from .._secrets.secrets import Secrets


def secrets_of(change: Change, cluster: Cluster, helm: Helm, made: Record | None = None) -> ReleaseSecrets:
    """`made` is the revision that this run has made, if it has got that far."""
    release, inputs, history = change.release, change.release.inputs, change.history
    target = change.target if isinstance(change, RollBack) else None
    if isinstance(change, Deploy) and release.policy.rollback_on_failure:
        target = history.last_good
    records = tuple(dict.fromkeys([*history.possibly_live, *filter(None, (target, made))]))

    def render(values: Values) -> list[Document]:
        if not inputs:
            raise AssertionError("Only a release that has inputs is rendered with stand-ins.")
        renderer = Renderer(release, inputs, cluster, helm, lambda _warning: None)
        return renderer.render_with(values, history, change.action != INSTALL)

    def build() -> ReleaseSecrets:
        rendered = change.rendered.documents if isinstance(change, Deploy) else []
        standing = history.deployed.manifest if history.deployed and not change.deploys else []
        return ReleaseSecrets(release, records, rendered, standing, render, lambda: helm.major)

    return helm.once(("secrets", change, records), build)


def without_secrets(messages: list[str], change: Change, cluster: Cluster, helm: Helm) -> list[str]:
    if not messages:
        return []
    try:
        secrets = secrets_of(change, cluster, helm).for_messages
    except Failure:  # the record that cannot be read may be the very error
        inputs = change.release.inputs
        secrets = Secrets(given_secrets(inputs.values).texts | inputs.secret_texts if inputs else (), names=change.key)
    return [secrets.mask_text(without_dumps(each)) for each in messages]
