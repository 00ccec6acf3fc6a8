"""Turns a release's first install into what may be shown and committed: its objects, redacted, and notes on them."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from typing import Any, NamedTuple

from .._base.errors import Failure
from .._change.changes import Deploy
from .._explain.held import Held, held_in
from .._helm.client import Helm
from .._model.layers import Values
from .._model.manifest import Document, Object, Ref, is_crd, objects_of
from .._model.merge import scalars
from .._model.policy import Reuse
from .._model.release import ReleaseInputs, ReleaseSpec
from .._render.renderer import Renderer
from .._secrets.given import declared_secrets
from .._secrets.release import ReleaseSecrets
from .._secrets.secrets import Secrets
from .._secrets.stand_ins import stand_in, twins
from .._secrets.stored import NO_WORD
from .chance import chart_with_other_luck, may_use_chance, values_with_other_luck
from .cluster import AssumedCluster
from .redactor import REDACTED, WORD, Redactor
from .view import View


class Shown(NamedTuple):
    release: ReleaseSpec
    inputs: ReleaseInputs
    objects: list[tuple[str, Object]]  # each with the template that rendered it
    notes: list[str]  # on where a deployment may differ
    held: Held  # what its Secrets hold, which its values must not show either


def shown_release(change: Deploy, cluster: AssumedCluster, helm: Helm) -> Shown:
    release, inputs, view = change.release, change.rendering.inputs, cluster.view_of(change.key)
    documents = _stored(change)
    lookups, view.lookups = view.lookups, set()
    render = partial(_render_with_other_luck, change, cluster, helm)
    secrets = ReleaseSecrets(release, (), documents, [], render, lambda: helm.major)
    other = secrets.stand_in_render
    if other is None and (may_use_chance(inputs) or release.policy.helm.post_renderer):
        other = []
        with suppress(Failure):
            other = render(inputs.values)
    if other is None:
        pairs = [(item, item) for item in objects_of(documents)]
        repeated = lookups
    else:
        pairs, repeated = list(twins(documents, other)), view.lookups
    redactor = _redactor(release, inputs, secrets, cluster)
    sources = (each.source for each in documents for _ in each.objects)
    objects = [(source, redactor.shown(item, twin or None)) for source, (item, twin) in zip(sources, pairs)]
    notes = {_lookup_note(each, each in repeated, view) for each in lookups}
    if other == []:
        notes.add(
            "Its chart does not render with stand-ins for the secrets and the random values, so every word is "
            "redacted that neither the chart nor a harmless value holds."
        )
    held = held_in(objects_of(documents), list(inputs.values.readings))
    return Shown(release, inputs, objects, sorted({*notes, *_other_notes(change, cluster)}), held)


def _stored(change: Deploy) -> list[Document]:
    """Returns all that a first install brings: objects, hooks and CRDs."""
    documents = change.rendered.whole
    if change.release.policy.crds == "skip":
        ordinary = (each for each in documents if not each.in_crds_folder)
        documents = [each.holding(item for item in each.objects if not is_crd(item)) for each in ordinary]
    return [each for each in documents if each.objects]


def _render_with_other_luck(change: Deploy, cluster: AssumedCluster, helm: Helm, values: Values) -> list[Document]:
    inputs = replace(change.rendering.inputs, chart=chart_with_other_luck(change.rendering.inputs.chart))
    renderer = Renderer(change.release, inputs, cluster, helm, lambda _warning: None)
    return renderer.render_with(values_with_other_luck(values, helm.major), change.history, False)


def _redactor(
    release: ReleaseSpec, inputs: ReleaseInputs, secrets: ReleaseSecrets, cluster: AssumedCluster
) -> Redactor:
    known = secrets.known
    given = [*inputs.values.readings, *_without_stand_ins(inputs)]
    leaves = [(path, str(leaf)) for path, leaf in scalars(given)]
    keys = {key for path, _ in leaves for key in path[1:]}

    @cache
    def public() -> set[str]:
        harmless = (text for _, text in leaves if text not in known)
        texts = [*harmless, *keys, *release.key, cluster.apis.version, "Helm", REDACTED]
        return {*_words_of_chart(inputs), *WORD.findall("\n".join(texts))}

    untraced = known if secrets.untraced else _untraced(release, inputs, keys)
    traced, text = Secrets({*known, *map(stand_in, known)}), "\n".join(text for _, text in leaves)
    return Redactor(traced, Secrets({*untraced, *secrets.from_secrets}, names=release.key), text, public)


def _without_stand_ins(inputs: ReleaseInputs) -> list[Any]:
    """Returns what the user wrote beside the values: the patches, and the objects of `manifests`."""
    return [*(each.body for each in inputs.patches), *(item for item, _ in inputs.places)]


def _untraced(release: ReleaseSpec, inputs: ReleaseInputs, keys: Collection[str]) -> set[str]:
    """Returns the secrets that stand where no stand-in takes their place, and those that can be no common word."""
    texts = inputs.secret_texts
    declared = {*texts, *map(str, declared_secrets(inputs.values).values())}
    written = [*(str(leaf) for _, leaf in scalars(_without_stand_ins(inputs))), *release.policy.helm.extra_args]
    found = {*Secrets(texts).found_in("\n".join(written)), *texts.intersection(map(str.strip, written))}
    if in_keys := Secrets(texts).found_in("\n".join(keys)):
        found |= in_keys if inputs.places else in_keys - _words_of_chart(inputs)
    return {*found, *(each for each in declared if len(each) >= NO_WORD)}


def _words_of_chart(inputs: ReleaseInputs) -> set[str]:
    texts = {text for chart in inputs.chart.family() for text in chart.files.values()}
    return {word for text in texts for word in WORD.findall(text.decode(errors="replace"))}


def _lookup_note(lookup: Ref, is_repeated: bool, view: View) -> str:
    """A name that the second render does not ask for again is random or secret."""
    found = view.found_by(lookup)
    if lookup.kind and not is_repeated:
        lookup = lookup._replace(namespace="", name=REDACTED)
    subject = looked_for(lookup)
    if found:
        return f"Its chart looks up {subject}, and got what a release that it needs brings, with secrets redacted."
    return f"Its chart looks up {subject}, and found nothing. On a cluster where it finds something, it may differ."


def looked_for(lookup: Ref) -> str:
    if not lookup.kind:
        return f"an object in {lookup.group}"
    if not lookup.name:
        return f"every {lookup.kind} in {lookup.namespace or 'the cluster'}"
    return str(lookup)


def _other_notes(change: Deploy, cluster: AssumedCluster) -> Iterator[str]:
    policy = change.release.policy
    trusted = {
        f"{x['apiVersion']}/{x['kind']}" for x in objects_of(change.rendered.documents) if _is_unnamed(x, cluster)
    }
    if trusted:
        yield f"The cluster must already serve {', '.join(sorted(trusted))}."
    if policy.reuse != Reuse.NOTHING:
        yield "An upgrade may reuse values, which only the cluster knows."
    if policy.convert_legacy:
        yield "A deployment also fits each field to the server's schema, which only the cluster has."


def _is_unnamed(item: Object, cluster: AssumedCluster) -> bool:
    return cluster.takes_on_trust(item) and item["apiVersion"] not in cluster.apis.kinds
