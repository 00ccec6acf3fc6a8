"""Gives a task's result its diff, and saves its plan."""

from __future__ import annotations

import io
import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from .._base.threads import in_parallel
from .._files.files import replace_file, writing_in
from .._files.preview import with_original_paths
from .._kube.cluster import Cluster
from .._plan.plan import Plan
from .._plan.resolve import Stack
from .._review.review import Review, prepared, review
from .._review.saved import saved_plan
from .._review.summary import summary
from .entry import Task


def review_all(plan: Plan, task: Task, cluster: Cluster, parallel: int) -> list[Review]:
    full = _is_full(task)
    return in_parallel(lambda each: review(each, full, cluster, task.helm, task.warn), plan.values(), parallel)


def diff_of(reviews: Sequence[Review], stack: Stack, task: Task, cluster: Cluster) -> list[dict[str, str]]:
    if not reviews:
        return []
    return [
        prepared("Plan", [*_summary(reviews, stack, task, cluster), ""]).entry,
        *(x.entry for each in reviews for x in each.diffs),
    ]


def save(reviews: Sequence[Review], stack: Stack, path: Path, task: Task, cluster: Cluster) -> dict[str, Any]:
    document = saved_plan(reviews, _summary(reviews, stack, task, cluster), cluster)
    document["cluster"] = cluster.kubeconfig.destination._asdict()
    document = task.shown(with_original_paths(document, task.helm.workspace))
    if str(path) == os.devnull:
        return document
    with writing_in(path.parent):
        replace_file(path, io.BytesIO(f"{json.dumps(document, indent=1)}\n".encode()), 0o600)
    return document


def _summary(reviews: Sequence[Review], stack: Stack, task: Task, cluster: Cluster) -> list[str]:
    return summary(reviews, _is_full(task), cluster.kubeconfig.destination, stack.left_behind)


def _is_full(task: Task) -> bool:
    return bool(task.options["diff_detail"] == "full")
