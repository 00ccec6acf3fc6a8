import threading

from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.chartlayers.helm.plugins.module_utils._apply.schedule import run_in_order


@st.composite
def graphs(draw):
    size = draw(st.integers(1, 10))
    needs = {job: draw(st.sets(st.sampled_from(range(job)))) if job else set() for job in range(size)}
    return {job: needs[job] for job in draw(st.permutations(list(needs)))}


@given(graphs(), st.sets(st.integers(0, 9)), st.integers(1, 4))
def test_job_runs_once_after_its_needs_unless_one_of_them_failed(needs, failing, parallel):
    ran = []

    def work(job):
        assert needs[job] <= set(ran) - failing
        ran.append(job)
        return job not in failing

    blocked = run_in_order(needs, work, parallel)
    assert sorted([*ran, *blocked]) == sorted(needs)
    for job, blocker in blocked.items():
        assert blocker in failing & set(ran)
        assert needs[job] & (failing | set(blocked))


def test_exactly_parallel_jobs_run_at_once():
    barrier, threads = threading.Barrier(3), set()

    def work(_job):
        threads.add(threading.get_ident())
        barrier.wait(timeout=60)
        return True

    assert run_in_order(dict.fromkeys(range(9), ()), work, 3) == {}
    assert len(threads) == 3
