"""Turns the request to undo a run into releases that return to earlier revisions. It needs no chart."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from .._base.errors import Failure, Warn, combined
from .._base.text import first_few
from .._base.threads import in_parallel
from .._helm.store import Store
from .._kube.cluster import Cluster
from .._kube.holders import has_died
from .._model import stamp
from .._model.policy import ReleasePolicy
from .._model.record import History, Key
from .._model.release import ReleaseSpec
from .._model.request import ReleaseRequest
from .._model.run_note import DEPLOYMENT, FAILED, maker_of
from .._runs.past import INTERRUPTED, UNDECIDED, PastRun, ReleaseChange
from .._runs.read import Past, read_runs
from .._runs.scope import stack_keys
from .._runs.undo import LAST, chosen_run, target_of, way_back, why_it_stays
from .._stack.selectors import selects
from .give_back import Taking, takings
from .resolve import Stack, StackEntry

_LEAVE_OUT = (
    "Nothing was changed. Undo the later runs first, or name the releases that are to go back in only "
    "(app_only in the playbook)."
)


class UndoRequest(NamedTuple):
    run: str  # its id, or "last"
    name: str | None  # of the stack; or, if nothing is listed and no stack has that name, of a release
    instance: str | None
    host: str | None  # of the inventory
    namespace: str  # of that release
    listed: Sequence[Key]
    wanted: Collection[Key]  # those of the listed entries that are to be installed
    disabled: Collection[Key]
    has_only: bool
    # Takes the entries that the records show, and returns a request for each of those and of the listed ones.
    requests: Callable[[Collection[Key]], Mapping[Key, ReleaseRequest]]


class Undo(NamedTuple):
    run: PastRun
    stack: Stack
    remarks: list[str]  # on what does not go back
    takings: Mapping[Taking, float]  # each with the timeout of its taker


def resolve_undo(request: UndoRequest, cluster: Cluster, store: Store, is_preview: bool, warn: Warn) -> Undo:
    """Fails with every release that cannot go back."""
    own = _own_entries(request, store)
    past = read_runs(own, cluster, store)
    runs = list(_own_runs(past, request.host))
    run = chosen_run(runs, request.run)
    if request.run == LAST:
        _require_all_records(request.wanted, past, run)
    if run.is_running and run.facts:
        if is_preview:
            warn(f"Run {run.id} still holds a Lease, so it may not have ended yet.")
        elif not has_died(run.facts.holder, {*own, *past.own}, cluster):
            raise Failure(f"Run {run.id} still holds a Lease. Let it end, or stop it, and then undo it.")
    entry_of = {key: _entry_key(key, past.histories[key]) for key in {*past.own, *(x.key for x in run.changes)}}
    requests = request.requests(set(entry_of.values()))
    chosen = _selected(run, entry_of, requests)
    targets = {each.key: target for each in chosen if (target := target_of(each, run.kind))}
    going = [each for each in reversed(chosen) if each.key in targets]
    # A release that stays gives back what it took too, unless it has changed since.
    givers = {*targets, *(x.key for x in chosen if x.key in past.own and _is_as_left(x, past.histories[x.key]))}
    histories = dict(zip((x.key for x in going), in_parallel(lambda each: store.reread(each.key), going)))

    releases, problems = [], [] if request.has_only else _lost_revisions(run)
    for each in going:
        try:
            if each.key not in past.own:
                raise Failure("It is no longer one of this stack's releases.")
            policy = _policy(each.key, requests[entry_of[each.key]])
            releases.append(way_back(each, targets[each.key], histories[each.key], policy, givers))
        except Failure as error:
            problems.append(f"Release {each.key}: {error}")
    if problems:
        raise Failure(f"Run {run.id} cannot be undone.\n{combined(problems)}\n{_LEAVE_OUT}")

    ordered = _dependants_first(releases, going)
    entries = (StackEntry(replace(requests[entry_of[x.key]], key=x.key), releases=(x,)) for x in ordered)
    disabled = {key for key, entry in entry_of.items() if entry in request.disabled}
    remarks = [*_remarks(run, chosen, disabled, targets, histories), *_remark_on_earlier(run, runs)]
    taken = {
        taking: requests[entry_of[x.key]].policy.helm.timeout
        for x in chosen
        if x.key in givers
        for taking in takings(x.key, past.histories[x.key], targets.get(x.key, x.origin.revision))
    }
    for taking in [each for each in taken if not store.may_read(each.giver)]:  # it may be another team's
        del taken[taking]
        remarks.append(f"What {taking.taker} took from {taking.giver} is not given back, since you may not read that.")
    return Undo(run, Stack(tuple(entries), (), tuple(ordered), (), undoes=run.id), remarks, taken)


def _is_as_left(change: ReleaseChange, history: History) -> bool:
    """It is so again once the later runs have been undone. This needs no payload."""
    maker = maker_of(history.records[-1])
    return change.last.record.revision in (history.position[0], maker.target if maker else None)


def _require_all_records(wanted: Collection[Key], past: Past, newest: PastRun) -> None:
    """An uninstall deletes a release's records, and with them each run that changed only that release."""
    recorded = {*past.own, *(_entry_key(key, past.histories[key]) for key in past.own)}
    if gone := sorted(set(wanted).difference(recorded, newest.facts.removed if newest.facts else ())):
        raise Failure(
            f"The last deployment cannot be known, since it may have changed only what is not installed now: "
            f"{first_few(gone)}. Nothing was changed. Give the id of a run in place of last. The newest deployment "
            f"that is still recorded is {newest.id}, and the playbook history shows what it changed."
        )


def _own_entries(request: UndoRequest, store: Store) -> Sequence[Key]:
    if not request.name:
        return request.listed
    if own := stack_keys(request.name, request.instance, request.host, request.listed, store).own:
        return own
    key = Key(request.namespace, request.name)
    history = store.outlines(key.namespace).get(key)
    if history and stamp.STACK not in history.marks:
        return [key]
    raise Failure(
        f'No stack "{request.name}" of this instance is installed, and no release {key} outside a stack. Check name, '
        "instance and namespace. If you may not list Secrets in all namespaces, give the stack's releases too."
    )


def _own_runs(past: Past, host: str | None) -> Iterator[PastRun]:
    """Another environment may share some releases with this one. Its runs are not this host's to undo.

    Hosts that deploy the very same releases are one environment, and any of them may have made its last run.
    """
    unshared = {key for key in past.own if stamp.SHARED not in past.histories[key].marks}
    for run in past.runs:
        author, keys = run.facts.author.host if run.facts else None, {each.key for each in run.changes}
        changed_only_shared = bool(keys and unshared) and keys.isdisjoint(unshared)
        looks_foreign = not keys.issubset(past.own) or bool(host and author and changed_only_shared)
        if (host and author == host) or not looks_foreign:
            yield run


def _entry_key(key: Key, history: History) -> Key:
    return Key(key.namespace, history.marks.get(stamp.UMBRELLA, key.name))


def _subchart(key: Key, entry: Key) -> str:
    """Returns the empty text for the parent of a split umbrella, and for any other release."""
    return key.name.removeprefix(entry.name).removeprefix("-")


def _selected(run: PastRun, entry_of: Mapping[Key, Key], requests: Mapping[Key, ReleaseRequest]) -> list[ReleaseChange]:
    chosen = {key for key, entry in entry_of.items() if requests[entry].selected}
    for entry, request in requests.items():
        if request.split.only is None:
            continue
        names = {key: (_subchart(key, entry) or key.name, key.name) for key in entry_of if entry_of[key] == entry}
        matches = {x: {key for key in names if selects(x, names[key], {})} for x in request.split.only}
        if idle := [selector for selector, keys in matches.items() if not keys]:
            known = ", ".join(sorted(each[0] for each in names.values()))
            raise Failure(f"only names {', '.join(idle)}, but the choices are: {known}.")
        chosen -= set(names).difference(*matches.values())
    return [each for each in run.changes if each.key in chosen]


def _lost_revisions(run: PastRun) -> list[str]:
    """A run that has not ended counts the releases that it never reached as missing too."""
    if not (run.missing and run.facts and run.facts.ended is not None):
        return []
    cause = "Those have been uninstalled since, or have changed so often that history_max removed the run's revisions."
    return [f"It is no longer recorded on {run.missing} of its releases. {cause}"]


def _policy(key: Key, request: ReleaseRequest) -> ReleasePolicy:
    return request.split.policies.get(_subchart(key, request.key)) or request.policy


def _dependants_first(releases: Sequence[ReleaseSpec], going: Sequence[ReleaseChange]) -> list[ReleaseSpec]:
    """The order is the reverse of the run's own, since the needs in the inventory may have changed since."""
    positions = {each.key: each.position for each in going}
    return [
        replace(each, needs=frozenset(key for key in positions if positions[key].needs(positions[each.key])))
        for each in releases
    ]


def _remarks(
    run: PastRun,
    chosen: Sequence[ReleaseChange],
    disabled: Collection[Key],
    targets: Mapping[Key, int],
    histories: Mapping[Key, History],
) -> Iterator[str]:
    selected = {each.key for each in chosen}
    for each in run.changes:
        if each.key in disabled:
            yield f"{each.key} stays, since it is not enabled."
        elif each.key not in selected:
            yield f"{each.key} stays, since only leaves it out."
        elif each.key not in targets:
            yield f"{each.key} stays, since {why_it_stays(each)}."
        else:
            yield from _remarks_on_return(each, targets[each.key], histories[each.key])
    if facts := run.facts:
        why = ", since the run removed it" if facts.ended is not None else " if the run got as far as removing it"
        yield from (f"{key} cannot come back{why}. Deploy it again if it is needed." for key in facts.removed)
        if facts.more_removed:
            yield f"The same holds for {facts.more_removed} more releases."


def _remarks_on_return(change: ReleaseChange, target: int, history: History) -> Iterator[str]:
    if target == change.origin.good != change.origin.revision:
        yield f"{change.key} returns to revision {target}, since revision {change.origin.revision} was not a good one."
    old, new = history.find(target), history.find(change.asked_for.record.revision)
    if old and new and new.applied_crds:
        yield f"{change.key} keeps its CRDs as the run left them."
    if old and new and new.labels.get(stamp.NAMESPACE_LABELS) not in (None, old.labels.get(stamp.NAMESPACE_LABELS)):
        yield f"{change.key} keeps the namespace_labels that the run set."


def _remark_on_earlier(run: PastRun, runs: Sequence[PastRun]) -> Iterator[str]:
    """A run that follows an unfinished one changes only the releases that the earlier one did not get through."""
    position = next(index for index, each in enumerate(runs) if each is run)
    for earlier in runs[position + 1 : position + 2]:
        if (
            earlier.kind == DEPLOYMENT
            and earlier.outcome in (FAILED, INTERRUPTED, UNDECIDED)
            and not earlier.is_complete
        ):
            yield f"Run {earlier.id} before it did not succeed. To take back its changes too, undo it next."
