"""Asks the server, by dry runs, whether it would accept each object that a release changes."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any, NamedTuple

from .._base.errors import Warn
from .._base.threads import Memo, in_parallel
from .._change.changes import Changes, Deploy
from .._change.decide import NONE
from .._helm.client import Helm
from .._helm.traits import Trait
from .._kube.api import ApiFailure
from .._kube.cluster import NAMESPACE, Cluster, unless_forbidden
from .._model.fields import as_stored, differing, spell, value_at
from .._model.manifest import Object, Ref, in_namespace, is_terminating, name_of, objects_of, owned_by
from .._model.prediction import Method, Prediction, predict
from .._model.record import Key
from .._model.repeated_keys import repeats_a_key
from .refusals import Doubts, NotValidated, Validation, explain_refusal
from .secrets import without_secrets

_AT_ONCE = 8
# The schema is the same in every namespace, so this one stands in for one that does not exist yet.
_OTHER_NAMESPACE = "default"
_NAMESPACE = ("metadata", "namespace")
_NOT_APPLICABLE = "typed patch object"  # server-side apply cannot read the object


class _Question(NamedTuple):
    prediction: Prediction
    live: Object | None = None
    hook: bool = False


class _Answer(NamedTuple):
    problem: str | None = None
    not_validated: NotValidated | None = None
    client_side: bool = False


def ask_server(
    change: Deploy,
    existing: Mapping[Ref, Object],
    to_come: Changes,
    cluster: Cluster,
    helm: Helm,
    warn: Warn,
    earlier: Validation | None = None,
) -> tuple[Validation, list[str]]:
    """Return the server's answers, and its definite refusals. `to_come` holds the changes that are not yet made.

    After an `earlier` validation, only the objects that had to wait are asked about.
    """
    objects = objects_of(change.rendered.documents)
    # Server-side apply needs a name, and a key of its own for each entry of a list.
    client_side = bool(earlier and earlier.client_side) or not all(map(name_of, objects)) or repeats_a_key(objects)
    if not change.release.policy.server_validation:
        return Validation((), client_side), []
    method = change.method(helm.has(Trait.SERVER_SIDE_APPLY) and not client_side)
    questions = list(_questions(change, method, existing, cluster))
    needs = [to_come[need] for need in change.release.needs if need in to_come and to_come[need].action != NONE]
    crds = [crd.after for each in to_come.values() for crd in each.crd_changes]
    doubts = Doubts(change, [each.prediction.ref for each in questions if not each.hook], needs, crds)
    not_validated: list[NotValidated] = []
    if earlier:
        waiting = {each.ref for each in earlier.not_validated if each.later}
        questions = [each for each in questions if each.prediction.ref in waiting]
        not_validated = [each for each in earlier.not_validated if each.ref not in waiting]
    answers = in_parallel(_Asker(change.key, doubts, cluster, helm, warn).ask, questions, _AT_ONCE)
    for doubt in filter(None, (each.not_validated for each in answers)):
        reason = without_secrets([doubt.reason], change, cluster, helm)[0] if doubt.quotes_server else doubt.reason
        not_validated.append(doubt._replace(reason=reason))
    validation = Validation(tuple(not_validated), client_side or any(each.client_side for each in answers))
    return validation, [each.problem for each in answers if each.problem]


def _questions(change: Deploy, method: Method, existing: Mapping[Ref, Object], cluster: Cluster) -> Iterator[_Question]:
    namespace, history = change.key.namespace, change.history
    revisions = [cluster.by_ref(each.manifest, namespace) for each in history.possibly_live]
    sends_all = history.unfinished or method == Method.REPLACE or not revisions
    known = {} if sends_all else revisions[0]
    changed = [(ref, item) for ref, item in cluster.identify(change.objects, namespace) if known.get(ref) != item]
    own = cluster.live(pair for pair in changed if history.deployed and pair[0] in revisions[0])
    for ref, item in changed:
        prediction = predict(method, ref, owned_by(item, *change.key), revisions)
        yield _Question(prediction, own.get(ref) or existing.get(ref))
    for ref, item in cluster.identify(objects_of(change.install_hooks), namespace):
        yield _Question(predict(method, ref, item), hook=True)


class _Asker:
    def __init__(self, key: Key, doubts: Doubts, cluster: Cluster, helm: Helm, warn: Warn) -> None:
        self._key, self._doubts, self._cluster, self._warn = key, doubts, cluster, warn
        self._is_strict, self._once = helm.has(Trait.STRICT_REPLACE), Memo()

    def ask(self, question: _Question) -> _Answer:
        prediction, live, hook = question
        ref, item = prediction.ref, prediction.wanted
        if not self._cluster.kind_of(item) or self._doubts.changes_crd_of(ref):
            return _Answer(not_validated=NotValidated(ref, "this run brings or changes the CRD", later=True))
        if live and is_terminating(live):
            return _Answer(not_validated=NotValidated(ref, "the object is being deleted"))
        elsewhere = bool(ref.namespace) and not self._once(ref.namespace, lambda: self._may_exist(ref.namespace))
        item = _as_json({**item, "metadata": item.get("metadata") or {}})
        sent = prediction._replace(wanted=in_namespace(item, _OTHER_NAMESPACE if elsewhere else ref.namespace))
        refusal, client_side = self._as_helm_would(sent, live, exact=not (elsewhere or hook))
        doubt = refusal and self._doubts.about(ref, refusal, bool(live), schema_only=elsewhere or hook)
        if refusal and not doubt:
            if not (live and any(map(self._accepts, sent.other_readings(live)))):
                return _Answer(explain_refusal(ref, refusal, prediction.changed_fields(live) if live else []))
            doubt = NotValidated(ref, "the server's answer depends on how Helm patches the object")
        if elsewhere:
            checked = "" if refusal else ", so only the schema was checked"
            doubt = NotValidated(ref, f"the namespace does not exist yet{checked}", later=bool(refusal))
        return _Answer(None, doubt or None, client_side)

    def _as_helm_would(self, sent: Prediction, live: Object | None, exact: bool) -> tuple[ApiFailure | None, bool]:
        """Return the refusal, if any, and whether the object must be applied as Helm 3 does it.

        Unless the question is `exact`, an object of that name may exist that Helm will never meet.
        """
        applies = sent.method == Method.APPLY
        applied = self._refusal(sent, self._cluster.would_apply, sent.wanted) if applies else None
        if applies and not applied:
            return None, False
        invalid = applied and (_NOT_APPLICABLE in str(applied) or (exact and applied.unprocessable))
        if not live:
            created = self._refusal(sent, self._cluster.would_create, sent.wanted)
            return None if created and created.conflict else created, bool(invalid)
        replace = partial(self._cluster.would_replace, strictly=sent.method == Method.REPLACE and self._is_strict)
        return self._refusal(sent, replace, sent.written_over(live)), bool(invalid)

    def _refusal(self, sent: Prediction, send: Callable[[Object], Object], body: Object) -> ApiFailure | None:
        try:
            answer = send(body)
        except ApiFailure as error:
            if not error.status:
                raise
            return error
        wanted = {key: value for key, value in as_stored(sent.wanted).items() if key != "status"}
        missing = (x for x in differing(wanted, answer) if value_at(wanted, x) and value_at(answer, x) is None)
        lost = [x for x in missing if x != _NAMESPACE]  # charts often give one to an object that can have none
        if lost:
            fields = ", ".join(map(spell, lost[:3])) + (f" and {len(lost) - 3} more" if lost[3:] else "")
            self._warn(f"Release {self._key}: the server drops {fields} from {sent.ref}. Check the template.")
        return None

    def _accepts(self, body: Object) -> bool:
        try:
            return bool(self._cluster.would_replace(body))
        except ApiFailure as error:
            return error.conflict or error.retryable

    def _may_exist(self, namespace: str) -> bool:
        with unless_forbidden():
            return self._cluster.get(NAMESPACE, "", namespace) is not None
        return True


def _as_json(value: Any) -> Any:
    """Helm sends 1e+06 and 2.0 as whole numbers, which is all that the server takes for a count."""
    if isinstance(value, dict):
        return {key: _as_json(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_as_json, value))
    return int(value) if isinstance(value, float) and value.is_integer() else value
