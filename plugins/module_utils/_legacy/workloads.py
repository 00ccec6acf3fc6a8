"""Rules for the kinds that run pods, or scale and protect them."""

from __future__ import annotations

import re

from .._model.manifest import Object, dig
from .draft import Draft

EXTENSIONS, APPS_BETA1 = "extensions/v1beta1", "apps/v1beta1"
_UNLIMITED = 2**31 - 1
# Labels that change from one revision to the next. A selector cannot.
VERSION_LABEL = re.compile(
    r"(chart|version|revision|heritage|managed-by|checksum|hash|(\b|_)(date|time|timestamp|tag))$|^checksum",
    re.IGNORECASE,
)


def deployment(draft: Draft) -> None:
    replica_set(draft)
    draft.remove(draft.spec, "spec.rollbackTo")
    if draft.written_for == APPS_BETA1:
        draft.keep_default(draft.spec, "spec.revisionHistoryLimit", 2)
    if draft.written_for == EXTENSIONS:
        draft.keep_default(draft.spec, "spec.revisionHistoryLimit", _UNLIMITED)
        draft.keep_default(draft.spec, "spec.progressDeadlineSeconds", _UNLIMITED)
        strategy = draft.section(draft.spec, "strategy")
        if strategy.get("type") != "Recreate":
            strategy["type"] = strategy.get("type") or "RollingUpdate"
            for key in ("maxSurge", "maxUnavailable"):
                draft.keep_default(draft.section(strategy, "rollingUpdate"), f"spec.strategy.rollingUpdate.{key}", 1)


def daemon_set(draft: Draft) -> None:
    replica_set(draft)
    draft.remove(draft.spec, "spec.templateGeneration")
    if draft.written_for == EXTENSIONS:
        _update_on_delete(draft)


def stateful_set(draft: Draft) -> None:
    replica_set(draft)
    if draft.written_for == APPS_BETA1:
        _update_on_delete(draft)


def _update_on_delete(draft: Draft) -> None:
    draft.keep_default(draft.section(draft.spec, "updateStrategy"), "spec.updateStrategy.type", "OnDelete")


def replica_set(draft: Draft) -> None:
    if _selects(draft.spec.get("selector")):
        return
    labels = draft.section(draft.spec, "template", "metadata", "labels")
    if not labels:
        raise draft.refusal("it has neither spec.selector nor pod labels to make one from. Label the pod template.")
    lasting = {key: value for key, value in labels.items() if not VERSION_LABEL.search(key)}
    draft.spec["selector"] = {"matchLabels": lasting or dict(labels)}
    draft.changes.append("spec.selector made from the pod labels")


def _selects(selector: Object | None) -> bool:
    return bool(dig(selector, "matchLabels") or dig(selector, "matchExpressions"))


def cron_job(draft: Draft) -> None:
    if draft.written_for == "batch/v2alpha1":
        for key in ("successfulJobsHistoryLimit", "failedJobsHistoryLimit"):
            draft.keep_default(draft.spec, f"spec.{key}", _UNLIMITED)


def disruption_budget(draft: Draft) -> None:
    # An empty selector used to match no pod. Now it matches all, and only a missing one matches none.
    if not _selects(draft.spec.get("selector")) and draft.spec.pop("selector", None) is not None:
        draft.warnings.append("spec.selector removed: it was empty and matched no pod, but would now match all")


def autoscaler(draft: Draft) -> None:
    if draft.written_for != "autoscaling/v2beta1":
        return
    for index, metric in enumerate(draft.entries(draft.spec, "metrics")):
        for source in ("resource", "containerResource", "pods", "object", "external"):
            if metric.get(source):
                _metric(draft, draft.section(metric, source), source)
                draft.changes.append(f"spec.metrics[{index}].{source} rewritten with a target")


def _metric(draft: Draft, metric: Object, source: str) -> None:
    if source == "object":
        metric["describedObject"] = metric.pop("target", None)
    if "metricName" in metric:
        selector = metric.pop("metricSelector" if source == "external" else "selector", None)
        metric["metric"] = {"name": metric.pop("metricName"), **({"selector": selector} if selector else {})}
    # In order of precedence: an object metric had to give targetValue even when averageValue was meant.
    targets = [
        {"type": kind, new: value}
        for old, kind, new in (
            ("targetAverageUtilization", "Utilization", "averageUtilization"),
            ("averageValue", "AverageValue", "averageValue"),
            ("targetAverageValue", "AverageValue", "averageValue"),
            ("targetValue", "Value", "value"),
        )
        if (value := metric.pop(old, None)) is not None
    ]
    if targets:
        metric["target"] = targets[0]
    elif not metric.get("target"):
        raise draft.refusal(f"its {source} metric has no target. Give it one in the chart's values.")
