"""Asks the server, by dry runs, whether it would accept each request that Helm is about to send."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Container, Iterator
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple, Union

from .._base.errors import Warn
from .._base.text import MISREAD_AS_YAML
from .._base.threads import Memo, in_parallel
from .._change.changes import Changes, Deploy, RollBack
from .._change.decide import INSTALL, NONE
from .._deletion.guard import REPLACE_BEFORE, delete_policy
from .._helm.client import Helm
from .._helm.traits import Trait
from .._kube.api import ApiFailure
from .._kube.cluster import FIELD_MANAGER, Cluster, unless_forbidden
from .._model.claim_templates import sizes_of, with_sizes
from .._model.fields import as_stored, differing, spell, value_at
from .._model.manifest import Object, Ref, in_namespace, is_crd, is_terminating, name_of, objects_of, owned_by
from .._model.merge import with_scalars
from .._model.prediction import Method, Prediction, predict
from .._model.repeated_keys import repeats_a_key
from .refusals import Doubts, NotValidated, Validation, explain_refusal, shared_node_ports
from .rollback import crds_put_back, written_by_rollback
from .secrets import without_secrets

_AT_ONCE = 8
# The schema is the same in every namespace, so this one stands in for one that does not exist yet.
_OTHER_NAMESPACE = "default"
_NAMESPACE = ("metadata", "namespace")
_NOT_APPLICABLE = "typed patch object"  # server-side apply cannot read the object
_RIVAL = re.compile(f'conflicts? with "(?!{FIELD_MANAGER}")')

Writing = Union[Deploy, RollBack]


class _Question(NamedTuple):
    prediction: Prediction
    live: Object | None = None
    hook: bool = False


class _Reply(NamedTuple):
    refusal: ApiFailure | None = None
    warnings: tuple[str, ...] = ()
    needs_patch: bool = False  # only as Helm 3 applies it can the object be written
    has_namesake: bool = False  # it is valid, but an object of that name exists


class _Answer(NamedTuple):
    problem: str | None = None
    not_validated: NotValidated | None = None
    reply: _Reply = _Reply()


def ask_server(
    change: Writing,
    to_come: Changes,
    cluster: Cluster,
    helm: Helm,
    warn: Warn,
    earlier: Validation | None = None,
    resized: Container[Ref] = (),
) -> tuple[Validation, list[str]]:
    """Return the server's answers, and its definite refusals. `to_come` holds the changes that are not yet made.

    After an `earlier` validation, only the objects that had to wait are asked about. The `resized` StatefulSets
    will have their new sizes before Helm starts, so the server is asked about the rest of them.
    """
    objects = objects_of(change.rendered.documents) if isinstance(change, Deploy) else []
    client_side = bool(earlier and earlier.client_side) or not _can_be_applied(objects)
    if not change.release.policy.server_validation:
        return Validation((), client_side), []

    def ask(method: Method, only: set[Ref] | None) -> list[tuple[Ref, _Answer]]:
        questions = list(_questions(change, method, resized, cluster))
        needs = [to_come[need] for need in change.release.needs if need in to_come and to_come[need].action != NONE]
        crds = [crd.after for each in to_come.values() for crd in each.crd_changes]
        if isinstance(change, RollBack):
            crds += crds_put_back(change, cluster)
        changing = [x.prediction.ref for x in questions if not x.hook and x.prediction.changes(x.live)]
        labellings = (each.labelling for each in (change, *to_come.values()))
        changing += {x.ref for x in labellings if x.to_set and x.namespace == change.key.namespace}
        asker = _Asker(change, Doubts(change, changing, needs, crds, cluster), cluster, helm)
        chosen = [each for each in questions if only is None or each.prediction.ref in only]
        return list(zip((each.prediction.ref for each in chosen), in_parallel(asker.ask, chosen, _AT_ONCE)))

    waiting = {each.ref for each in earlier.not_validated if each.later} if earlier else None
    answers = ask(change.method(helm.has(Trait.SERVER_SIDE_APPLY) and not client_side), waiting)
    if any(each.reply.needs_patch for _, each in answers):  # Helm has one method for all objects
        client_side, earlier = True, None
        answers = ask(Method.PATCH, None)

    def masked(text: str) -> str:
        return without_secrets([text], change, cluster, helm)[0]

    not_validated = [each for each in earlier.not_validated if not each.later] if earlier else []
    doubts = filter(None, (each.not_validated for _, each in answers))
    not_validated += [each._replace(reason=masked(each.reason)) if each.quotes_server else each for each in doubts]
    warnings = [masked(text) for _, each in answers for text in each.reply.warnings]
    for text in warnings:
        warn(f"Release {change.key}: {text}")
    refused = frozenset(ref for ref, each in answers if each.problem)
    validation = Validation(
        tuple(not_validated), client_side, (*(earlier or Validation()).warnings, *warnings), refused
    )
    return validation, [*(each.problem for _, each in answers if each.problem), *shared_node_ports(change, cluster)]


def _can_be_applied(objects: list[Object]) -> bool:
    """Server-side apply needs a name, a key of its own for each entry of a list, and text that is safe as YAML."""
    garbled = MISREAD_AS_YAML.findall(json.dumps(objects, ensure_ascii=False))
    escaped_by_helm = {"\u2028", "\u2029"}
    return all(map(name_of, objects)) and not repeats_a_key(objects) and set(garbled) <= escaped_by_helm


def _questions(change: Writing, method: Method, resized: Container[Ref], cluster: Cluster) -> Iterator[_Question]:
    """Helm also patches an object that the chart has not changed, wherever the live one differs."""
    namespace, rolls_back = change.key.namespace, isinstance(change, RollBack)
    base = None if change.action == INSTALL else change.base
    revisions = [cluster.by_ref(base.applied_manifest if base else (), namespace)]
    revisions += [cluster.by_ref(x.manifest, namespace) for x in change.history.possibly_live if x is not base]
    written = written_by_rollback(change, cluster) if isinstance(change, RollBack) else change.written
    wanted = cluster.identify((item for item in objects_of(written) if not is_crd(item)), namespace)
    live = cluster.live(wanted)
    for ref, item in wanted:
        sent = with_sizes(item, sizes_of(live.get(ref))) if ref in resized else item
        prediction = predict(method, ref, _as_json(owned_by(sent, *change.key)), revisions, rolls_back)
        if not prediction.sends_nothing(live.get(ref)):
            yield _Question(prediction, live.get(ref))
    hooks = cluster.identify(objects_of(change.install_hooks), namespace)
    left = cluster.live(pair for pair in hooks if REPLACE_BEFORE not in delete_policy(pair[1]))
    for ref, item in hooks:
        wanted_hook = _as_json({**item, "metadata": item.get("metadata") or {}})
        yield _Question(predict(method, ref, wanted_hook), left.get(ref), hook=True)


class _Asker:
    def __init__(self, change: Writing, doubts: Doubts, cluster: Cluster, helm: Helm) -> None:
        self._doubts, self._cluster, self._forces = doubts, cluster, change.release.policy.helm.force_conflicts
        self._is_strict, self._once = helm.has(Trait.STRICT_REPLACE), Memo()

    def ask(self, question: _Question) -> _Answer:
        prediction, live, hook = question
        ref = prediction.ref
        if doubt := self._not_to_be_asked(question):
            return _Answer(not_validated=doubt)
        elsewhere = bool(ref.namespace) and not self._once(ref.namespace, lambda: self._may_exist(ref.namespace))
        namespace = _OTHER_NAMESPACE if elsewhere else ref.namespace
        sent, exact = prediction._replace(wanted=in_namespace(prediction.wanted, namespace)), not (elsewhere or hook)
        reply = self._as_helm_would(sent, live, exact)
        if reply.refusal:
            is_rival = _RIVAL.search(str(reply.refusal))
            doubt = None if is_rival else self._doubts.about(ref, reply.refusal, bool(live), schema_only=not exact)
            if not doubt:
                patch = sent._replace(method=Method.PATCH)
                by_force = sent.method == Method.REPLACE and not self._written(patch, live).refusal
                return _Answer(explain_refusal(sent, live, reply.refusal, by_force), None, reply)
        else:
            restoring = self._restoring(sent, live)
            doubt = self._doubts.despite_consent(ref) or _about_the_patch(sent, live, restoring)
            reply = reply._replace(warnings=tuple(dict.fromkeys((*reply.warnings, *restoring.warnings))))
        if elsewhere:  # the warnings may be those of the other namespace
            checked = "" if reply.refusal else ", so only the schema was checked"
            doubt = NotValidated(ref, f"the namespace does not exist yet{checked}", later=bool(reply.refusal))
            reply = reply._replace(
                warnings=tuple(each for each in reply.warnings if each.startswith("the server drops"))
            )
        return _Answer(None, doubt, reply)

    def _not_to_be_asked(self, question: _Question) -> NotValidated | None:
        ref = question.prediction.ref
        if self._doubts.changes_crd_of(ref):
            return NotValidated(ref, "this run brings or changes the CRD", later=True)
        if not self._cluster.kind_of(question.prediction.wanted):
            return NotValidated(ref, "the cluster does not serve its kind yet", later=True)
        if question.live and is_terminating(question.live):
            return NotValidated(ref, "the object is being deleted")
        if question.live and question.hook:
            return NotValidated(ref, "the hook exists, and its delete policy lacks before-hook-creation")
        return None

    def _restoring(self, sent: Prediction, live: Object | None) -> _Reply:
        """Asks about what we write after Helm, if its two-way patch leaves something out."""
        if live and (restored := sent.restored(live)) != sent.written_over(live):
            return self._reply(sent, self._cluster.would_replace, restored)
        return _Reply()

    def _as_helm_would(self, sent: Prediction, live: Object | None, exact: bool) -> _Reply:
        """Unless the question is `exact`, an object of that name may exist that Helm will never meet."""
        if sent.method != Method.APPLY:
            return self._written(sent, live)
        applied = self._reply(sent, partial(self._cluster.would_apply, force=self._forces or not exact), sent.wanted)
        if applied.refusal and applied.refusal.conflict and not _RIVAL.search(str(applied.refusal)):
            # Helm takes over the fields that it once wrote by a patch.
            applied = self._reply(sent, self._cluster.would_apply, sent.wanted)
        if not applied.refusal:
            return applied
        is_unreadable = _NOT_APPLICABLE in str(applied.refusal)
        if exact and not (is_unreadable or applied.refusal.unprocessable):
            return applied
        patched = self._written(sent._replace(method=Method.PATCH), live)
        only_by_patch = applied.refusal.unprocessable and not (patched.refusal or patched.has_namesake)
        return patched._replace(needs_patch=is_unreadable or only_by_patch)

    def _written(self, sent: Prediction, live: Object | None) -> _Reply:
        if not live:
            created = self._reply(sent, self._cluster.would_create, sent.wanted)
            return (
                _Reply(None, created.warnings, has_namesake=True)
                if created.refusal and created.refusal.conflict
                else created
            )
        if sent.method == Method.PATCH:
            with suppress(ApiFailure):  # the next request meets the same trouble, and reports it
                live = self._cluster.would_clear(live, [*sent.overlooked(), *sent.renumbered()], sent.wanted)
        replace = partial(self._cluster.would_replace, strictly=sent.method == Method.REPLACE and self._is_strict)
        return self._reply(sent, replace, sent.written_over(live))

    def _reply(self, sent: Prediction, send: Callable[..., Object], body: Object) -> _Reply:
        said: list[str] = []
        try:
            answer, refusal = send(body, warnings=said), None
        except ApiFailure as error:
            if not error.status:
                raise
            answer, refusal = as_stored(body), error
        warnings = [f"the server warns of {sent.ref}: {each}" for each in said]
        wanted, given = {key: x for key, x in as_stored(sent.wanted).items() if key != "status"}, as_stored(body)
        missing = (x for x in differing(wanted, answer) if value_at(given, x) and value_at(answer, x) is None)
        lost = [x for x in missing if x != _NAMESPACE]  # charts often give one to an object that can have none
        if lost:
            fields = ", ".join(map(spell, lost[:3])) + (f" and {len(lost) - 3} more" if lost[3:] else "")
            warnings.append(f"the server drops {fields} from {sent.ref}. Check the template.")
        return _Reply(refusal, tuple(warnings))

    def _may_exist(self, namespace: str) -> bool:
        with unless_forbidden():
            return self._cluster.has_namespace(namespace)
        return True


def _about_the_patch(sent: Prediction, live: Object | None, restoring: _Reply) -> NotValidated | None:
    """The server accepts the predicted object, but that may not be the end of it."""
    if lists := live and sent.unmergeable(live):
        return NotValidated(sent.ref, f"an entry of {spell(lists[0])} lacks or shares the key that Helm merges by")
    if restoring.refusal:
        return NotValidated(sent.ref, "the server's answer depends on how Helm patches the object")
    return None


def _as_json(value: Any) -> Any:
    """Helm sends 1e+06 and 2.0 as whole numbers, which is all that the server takes for a count."""
    return with_scalars(value, lambda _path, leaf: int(leaf) if isinstance(leaf, float) and leaf.is_integer() else leaf)
