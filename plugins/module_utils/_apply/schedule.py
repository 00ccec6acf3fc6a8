"""Runs each job as soon as those that it needs are done."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from typing import TypeVar

Job = TypeVar("Job", bound=Hashable)


def run_in_order(
    needs: Mapping[Job, Collection[Job]], work: Callable[[Job], bool], parallel: int, all_or_none: bool = False
) -> dict[Job, Job]:
    """`work` says whether a job succeeded. Returns the jobs that never ran, each with the failed job to blame.

    With `all_or_none`, no job starts after a failure. Those that are running still finish.
    """
    waiting = {job: {need for need in needs[job] if need in needs} for job in needs}
    blocked: dict[Job, Job] = {}
    running: dict[Future[bool], Job] = {}
    with ThreadPoolExecutor(parallel) as pool:
        while True:
            for job in [job for job, unmet in waiting.items() if not unmet][: parallel - len(running)]:
                del waiting[job]
                running[pool.submit(work, job)] = job
            if not running:
                return blocked
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                job = running.pop(future)
                if future.result():
                    for unmet in waiting.values():
                        unmet.discard(job)
                elif all_or_none:
                    blocked.update(dict.fromkeys(waiting, job))
                    waiting.clear()
                else:
                    _block(job, waiting, blocked)


def _block(failed: Job, waiting: dict[Job, set[Job]], blocked: dict[Job, Job]) -> None:
    causes = [failed]
    while causes:
        cause = causes.pop()
        for job in [job for job, unmet in waiting.items() if cause in unmet]:
            del waiting[job]
            blocked[job] = failed
            causes.append(job)
