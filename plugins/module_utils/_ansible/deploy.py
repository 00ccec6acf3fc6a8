"""Runs helm_install and helm_stack: their options become a stack with its inputs read. A release is a stack of one."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from .._helm.repositories import update_stored_indexes
from .._helm.store import Store
from .._model.archives import Archives
from .._model.request import ChartSource, ReleaseRequest, StackRequest
from .._plan.resolve import Stack, resolve
from .engine import Engine, hosts_of, started
from .entry import Task
from .recording import author_of
from .requests import Options, release_requests
from .results import Outcomes, Result


def deploy(task: Task, entries: Sequence[Options], request: StackRequest) -> tuple[Result, Outcomes]:
    """The result has an item of `releases` for each entry."""
    author = author_of(task.options, task.warn)
    with started(task) as engine:
        return engine.converge(_resolved(task, entries, request, engine), author)


def _resolved(task: Task, entries: Sequence[Options], request: StackRequest, engine: Engine) -> Stack:
    secrets, namespace = task.options["secret_values"] or (), engine.cluster.kubeconfig.namespace
    releases = release_requests(entries, namespace, request.only, secrets, task.helm.files)
    if request.only and not any(each.selected for each in releases):
        task.warn("only selects no release that is enabled, so nothing was done.")
    _update_repo_cache(task, [x.sources.chart for x, given in zip(releases, entries) if given["update_repo_cache"]])
    releases = tuple(_with_kept_archives(each, engine.store) for each in releases)
    host = next(iter(hosts_of(task.options).own), None)
    with task.helm.files.unchanged():
        return resolve(replace(request, releases=releases, host=host), engine.store, task.helm, task.warn)


def _with_kept_archives(request: ReleaseRequest, store: Store) -> ReleaseRequest:
    chart = replace(request.sources.chart, archives=Archives(partial(store.history, request.key)))
    return replace(request, sources=replace(request.sources, chart=chart))


def _update_repo_cache(task: Task, charts: Sequence[ChartSource]) -> None:
    charts = [each for each in charts if not each.bundle]
    if charts and not (task.check_mode or task.options["save_plan"]):
        update_stored_indexes(charts[0].access, task.helm, task.warn)
