"""Compares each namespace with the namespace_labels of its releases, and checks that the labels can be set."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from .._base.errors import Failure, Warn
from .._base.threads import Memo
from .._change.changes import Change, Changes
from .._change.decide import INSTALL, NONE, UPGRADE
from .._change.facts import Facts
from .._change.labelling import Labelling, lacking_labels, namespace_with
from .._kube.api import ApiFailure
from .._kube.cluster import NAMESPACE, Cluster
from .._model import stamp
from .._model.manifest import name_of, owned_by
from .._model.record import secret_name
from .refusals import NotValidated, Validation, is_verdict, lacks_the_right


def with_namespace_labels(releases: Iterable[Facts], others: Changes, cluster: Cluster, warn: Warn) -> list[Facts]:
    """Each label that a namespace lacks goes into the plan of one release, and not into those of the `others` too.

    A release that changes anyway comes first, so that a label gives as few releases as possible an action.
    """
    namespaces, given = Memo(), list(releases)
    found = [each._replace(labelling=_labelling(each, namespaces, cluster, warn)) for each in given]
    own = {each.key for each in given}
    planned = (each.labelling for key, each in others.items() if key not in own)
    taken = {(each.namespace, label.name) for each in planned for label in each.to_set}
    settled = {}
    for facts in sorted(found, key=lambda each: (not each.labelling.is_wanted, each.action == NONE)):
        labelling = facts.labelling
        lacking = tuple(each for each in labelling.lacking if (labelling.namespace, each.name) not in taken)
        taken.update((labelling.namespace, each.name) for each in lacking)
        settled[facts.key] = _with_labelling(facts, labelling._replace(lacking=lacking), warn)
    return [settled[each.key] for each in given]


def _labelling(facts: Facts, namespaces: Memo, cluster: Cluster, warn: Warn) -> Labelling:
    policy, name, record = facts.release.policy, facts.key.namespace, facts.history.deployed
    if not (policy.namespace_labels and facts.release.inputs):
        return Labelling()
    were_set = bool(record and record.labels.get(stamp.NAMESPACE_LABELS) == policy.namespace_labels_digest)
    are_due = not were_set or facts.action in (INSTALL, UPGRADE)
    if not are_due and policy.drift == "ignore":
        return Labelling()
    try:
        live = namespaces(name, lambda: cluster.get(NAMESPACE, "", name))
    except ApiFailure as error:
        if not error.forbidden:
            raise
        if are_due:
            raise Failure(
                f'Release {facts.key}: you may not read the Namespace "{name}", so its labels cannot be checked. '
                "Ask for get and patch on it, or remove namespace_labels."
            ) from None
        warn(f"Release {facts.key}: drift is not checked for namespace_labels: you may not read the Namespace.")
        return Labelling()
    labelling = Labelling(name, live, lacking_labels(live, policy.namespace_labels))
    if are_due:
        return labelling._replace(is_drift=were_set and policy.drift != "ignore", is_wanted=True)
    return labelling.without(policy.drift_ignore)._replace(is_drift=True, is_wanted=policy.drift == "repair")


def _with_labelling(facts: Facts, labelling: Labelling, warn: Warn) -> Facts:
    observed, drift = facts.observed, labelling.drift
    if not drift:
        observed = observed._replace(new_labels=tuple(each.name for each in labelling.to_set))
    elif labelling.is_wanted:
        observed = observed._replace(drift=(*observed.drift, str(drift)))
    else:
        warn(f"Release {facts.key} has drifted: {drift}. drift: repair would restore it.")
    return facts._replace(observed=observed, labelling=labelling)


def contested_labels(changes: Changes) -> Iterator[str]:
    """Names each label that Helm would undo, because a chart holds the Namespace too."""
    wanted: dict[str, dict[str, str]] = {}
    for change in changes.values():
        if change.release.inputs and change.release.policy.namespace_labels:
            wanted.setdefault(change.key.namespace, {}).update(change.release.policy.namespace_labels)
    if not wanted:
        return
    for change in changes.values():
        for item in (each for each in change.objects if each.get("kind") == NAMESPACE.name):
            name = name_of(item)
            for label in lacking_labels(owned_by(item, *change.key), wanted.get(name, {})):
                if label.before is not None:
                    yield (
                        f'Release {change.key}: its chart gives the Namespace "{name}" another value for the label '
                        f"{label.name} than namespace_labels does. Set the label in only one of the two."
                    )
                elif change.action == UPGRADE and change.release.policy.helm.force:
                    yield (
                        f'Release {change.key}: with force, Helm replaces the Namespace "{name}" of its chart, which '
                        f"would drop the label {label.name}. Leave force out, or set the label in the chart."
                    )


def ask_about_labels(change: Change, cluster: Cluster, warn: Warn) -> tuple[Validation, list[str]]:
    """Returns the answer to a dry run, and its refusal. Pod Security refuses an unknown level, and warns of pods."""
    labelling, policy = change.labelling, change.release.policy
    labels = {each.name: each.after for each in labelling.to_set}
    if not (labels and policy.server_validation):
        return Validation(), []
    said: list[str] = []
    try:
        if labelling.live:
            cluster.would_patch(labelling.live, {"metadata": {"labels": labels}}, said)
        elif policy.create_namespace:
            cluster.would_create(namespace_with(labelling.namespace, policy.namespace_labels), said)
        else:
            return Validation((NotValidated(labelling.ref, "the namespace does not exist yet"),)), []
    except ApiFailure as error:
        if not error.status:
            raise
        if lacks_the_right(error) and labelling.live and _may_deploy(change, cluster):
            refusal = f"You may not label {labelling.ref}, which lacks {', '.join(labels)}."
            return Validation(), [f"{refusal} Ask for get and patch on it, or have its owner set the labels."]
        if lacks_the_right(error):
            return Validation((NotValidated(labelling.ref, "you lack the right to label it"),)), []
        if not is_verdict(error):
            return Validation((NotValidated(labelling.ref, "the server gave no answer about its labels"),)), []
        refusal = f"The server refuses the labels of {labelling.ref}: {str(error).rstrip('.')}."
        return Validation(), [f"{refusal} Correct namespace_labels."]
    warnings = tuple(f"the server warns of {labelling.ref}: {each}" for each in said)
    for text in warnings:
        warn(f"Release {change.key}: {text}")
    return Validation(warnings=warnings), []


def _may_deploy(change: Change, cluster: Cluster) -> bool:
    """A user who may not even write Helm's record only previews, and the user who deploys may have more rights."""
    metadata = {"name": secret_name(change.key, change.history.next_revision), "namespace": change.key.namespace}
    try:
        cluster.would_create({"apiVersion": "v1", "kind": "Secret", "metadata": metadata})
    except ApiFailure as error:
        return bool(error.status) and not lacks_the_right(error)
    return True
