"""Turns a plan into the JSON that save_plan writes. The return value `plan` of helm_install has the format."""

from __future__ import annotations

import hmac
import json
import re
from collections.abc import Iterable, Sequence
from typing import Any

from .._base.errors import Failure
from .._base.text import diff_text
from .._change.changes import Deploy
from .._kube.cluster import NAMESPACE, Cluster, unless_forbidden
from .._model.manifest import dig, hook_name, is_crd, name_of, objects_of
from .._model.policy import ReleasePolicy
from .._model.stamp import Fingerprint
from .._plan.adoptions import joining_objects, taken_over
from .._plan.plan import ReleasePlan
from .review import Review

FORMAT = 1
_IN_EVERY_CLUSTER = "kube-system"


class Digests:
    """These are keyed with a Namespace's UID, which no plan holds. So a plan alone gives no way to test a guess."""

    def __init__(self, namespaces: Iterable[str], cluster: Cluster) -> None:
        self._cluster, tried = cluster, list(dict.fromkeys(namespaces))
        for name in tried:
            with unless_forbidden():
                if found := cluster.get(NAMESPACE, "", name):
                    self.namespace, self._key = name, str(found["metadata"]["uid"]).encode()
                    return
        raise Failure(
            f"A plan knows its cluster by the Namespace {' or '.join(tried)}, which is missing here or which you "
            "may not read. Check kubeconfig and context, or grant get on it."
        )

    def of(self, value: object) -> str:
        return hmac.digest(self._key, json.dumps(value).encode(), "sha256").hex()[:32]

    def of_release(self, plan: ReleasePlan) -> dict[str, Any]:
        policy, latest = plan.release.policy, plan.history.latest
        chart, values, options = plan.release.fingerprint or Fingerprint("", "", "")
        helm, drift = policy.helm, (policy.drift, policy.drift_ignore)
        images = _moved_images(plan)
        return {
            "chart": self.of(chart),
            "values": self.of(values),
            "options": self.of([options, helm.force, helm.take_ownership, helm.keep_history, *drift]),
            "conduct": {name: self.of(value) for name, value in _conduct(policy).items()},
            "record": self.of(latest and latest.secret["metadata"]["uid"]),
            "capabilities": self.of(plan.change.rendered.capabilities if isinstance(plan.change, Deploy) else None),
            **({} if images is None else {"images": self.of(images)}),
            "drift": [self.of([str(each), each.actual]) for each in plan.change.all_drift],
            "namespace_labels": [self.of([plan.key.namespace, each]) for each in plan.change.labelling.to_set],
            "existing": {
                str(ref): self.of(item) for ref, item in taken_over(plan.change, plan.existing, self._cluster).items()
            },
            "crds": {name_of(x.after): self.of(dig(x.before, "spec", "versions")) for x in plan.change.crd_changes},
        }


def _moved_images(plan: ReleasePlan) -> list[str] | None:
    """The bundle decides which names move, and no fingerprint covers it."""
    policy = plan.release.policy.images
    if not (policy.bundle and policy.registry and isinstance(plan.change, Deploy)):
        return None
    text = json.dumps(objects_of(plan.change.rendered.documents), default=str)
    return sorted(set(re.findall(rf"{re.escape(policy.registry)}/[\w.:/@-]+", text)))


def _conduct(policy: ReleasePolicy) -> dict[str, object]:
    """These options make no revision, but they change what a run writes, runs or takes back."""
    helm = policy.helm
    return {
        "allow_deletes": sorted(policy.allow_deletes),
        "cleanup_on_fail": policy.cleanup_on_fail,
        "convert_legacy": policy.convert_legacy,
        "disable_hooks": helm.disable_hooks,
        "extra_args": helm.extra_args,
        "fail_fast": policy.fail_fast_after is not None,
        "force_conflicts": helm.force_conflicts,
        "history_max": helm.history_max,
        "namespace_labels": policy.namespace_labels,
        "protect_data": policy.protect_data,
        "rollback_all_on_failure": policy.rollback_all_on_failure,
        "rollback_on_failure": policy.rollback_on_failure,
        "server_validation": policy.server_validation,
        "skip_schema_validation": helm.skip_schema_validation,
        "take_over_after": policy.take_over_after,
        "test": policy.test,
        "wait": helm.wait,
        "wait_for": policy.wait_for,
        "wait_ignore": policy.wait_ignore,
    }


def saved_plan(reviews: Sequence[Review], summary: list[str], cluster: Cluster) -> dict[str, Any]:
    digests = Digests([_IN_EVERY_CLUSTER, *(each.plan.key.namespace for each in reviews)], cluster)
    return {
        "format": FORMAT,
        "digests": {"namespace": digests.namespace, "cluster": digests.of("cluster")},
        "summary": summary,
        "releases": [_release(each, digests, cluster) for each in reviews],
    }


def _release(review: Review, digests: Digests, cluster: Cluster) -> dict[str, Any]:
    plan = review.plan
    joining = joining_objects(plan.change, cluster) if plan.change.deploys else []
    return {
        **plan.key._asdict(),
        "action": plan.action,
        "reasons": list(plan.change.decision.reasons),
        **dict(zip(("revision", "status"), plan.history.position)),
        "chart_version": dict(zip(("from", "to"), review.versions)),
        "added": review.added,
        "changed": review.changed,
        "new_objects": [ref._asdict() for ref, item in joining if ref.name and not is_crd(item)],
        "deletes": [each.ref.address for each in plan.deletes],
        "hooks": [{"kind": each.get("kind"), "name": hook_name(each)} for each in objects_of(plan.change.hooks)],
        "crds": [{"name": name_of(each.after)} for each in plan.change.crd_changes],
        "takes_over": [each.address for each in review.takes_over],
        "namespace_labels": [
            {"name": each.name, "from": each.before, "to": each.after} for each in plan.change.labelling.to_set
        ],
        "resizes": [
            {**x.stateful_set.address, "template": x.name, "from": x.before, "to": x.after, "claims": x.growing_claims}
            for x in review.resizes
        ],
        "restarts": [each.address for each in review.restarts],
        "findings": [each._asdict() for each in plan.change.findings],
        "drift": [each.report() for each in plan.change.all_drift],
        "not_validated": [{**each.ref.address, "reason": each.reason} for each in plan.validation.not_validated],
        "server_warnings": list(plan.validation.warnings),
        "values": [{"key": each.key, "layer": each.layer, "line": each.line} for each in review.values],
        "diff": [{"title": each.title, "text": diff_text(each.entry)} for each in review.diffs],
        "digests": digests.of_release(plan),
    }
