"""The Lease outlasts a slow cluster, and its loss stops the work on that release alone."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from ansible_collections.chartlayers.helm.plugins.module_utils._base.errors import Failure
from ansible_collections.chartlayers.helm.plugins.module_utils._base.threads import in_parallel
from ansible_collections.chartlayers.helm.plugins.module_utils._kube.lease import LEASE, Timing, locked
from ansible_collections.chartlayers.helm.plugins.module_utils._model.record import Key
from tests.support.proxy import ALWAYS
from tests.support.releases import eventually

pytestmark = pytest.mark.helm(4)

EAGER = Timing(renew=0.05, poll=0.05)
LOST = 'release "app" was stopped, because its Lease could not be renewed'
FOREVER = 120


@pytest.fixture
def run(proxy, connect, namespace):
    connected = connect()
    connected.cluster.api.request("POST", "/api/v1/namespaces", {"metadata": {"name": namespace}})
    return connected


@pytest.fixture
def lock(run, namespace):
    return lambda timing, release="app": locked(run.cluster.api, Key(namespace, release), 0, print, timing)


@pytest.mark.parametrize(
    "fault", [{"delay": 10 * FOREVER}, {"status": 429, "headers": {"Retry-After": "30"}}], ids=["silent", "throttled"]
)
def test_lease_that_is_not_renewed_stops_its_release_and_no_other(run, lock, proxy, namespace, tmp_path, fault):
    runner, api = run.runner, run.cluster.api
    configmaps, started, go_on = f"/api/v1/namespaces/{namespace}/configmaps", tmp_path / "started", tmp_path / "go-on"

    def other_release():
        with lock(Timing(), "other"):
            script = 'touch "$0"; until test -e "$1"; do sleep 0.05; done'
            assert runner.run(["sh", "-c", script, str(started), str(go_on)]).status == 0
            api.request("POST", configmaps, {"metadata": {"name": "other"}})

    proxy.inject("PUT", "/leases/chartlayers-app", times=ALWAYS, **fault)
    with ThreadPoolExecutor() as pool:
        other = pool.submit(other_release)
        try:
            eventually(started.exists)
            # No request ends before the process would, so only the deadline can stop it.
            with lock(EAGER._replace(give_up=1, request=10 * FOREVER)):
                for step in (
                    lambda: runner.run(["sh", "-c", f'sleep {FOREVER}; touch "$0"', str(tmp_path / "survived")]),
                    lambda: in_parallel(runner.pause, [FOREVER]),
                    lambda: api.request("POST", configmaps, {"metadata": {"name": "app"}}),
                ):
                    with pytest.raises(Failure, match=LOST):
                        step()
        finally:
            go_on.touch()
        other.result()
    assert not (tmp_path / "survived").exists()
    assert [each["metadata"]["name"] for each in api.request("GET", configmaps)["items"]] == ["other"]
    assert runner.run(["true"]).status == 0, "the thread is free for the next release"


def test_lease_that_another_run_took_is_lost_and_left(run, lock, cluster, namespace):
    with lock(EAGER._replace(give_up=10 * FOREVER)):
        taken = '{"spec": {"holderIdentity": "another"}}'
        cluster.kubectl("patch", "lease", "chartlayers-app", "-n", namespace, "--type=merge", "-p", taken)
        with pytest.raises(Failure, match=LOST):
            run.runner.pause(FOREVER)
    assert run.cluster.get(LEASE, namespace, "chartlayers-app")["spec"]["holderIdentity"] == "another"


def test_lease_outlasts_lost_answers_and_its_own_deletion(run, lock, proxy, namespace):
    def lease():
        return run.cluster.get(LEASE, namespace, "chartlayers-app")

    with lock(EAGER):
        lost = proxy.inject("PUT", "/leases/", drop=True, arrives=True, times=3)
        eventually(lambda: lost.hits == 3)
        run.cluster.api.request("DELETE", LEASE.path(namespace, "chartlayers-app"))
        eventually(lease)
        lost = proxy.inject("PUT", "/leases/", drop=True, arrives=True, times=ALWAYS)
        eventually(lambda: lost.hits)
        run.runner.pause(0)
    assert lease() is None


def test_lease_is_taken_although_the_write_takes_five_seconds(lock, proxy):
    slow = proxy.inject("POST", "/leases", delay=5)
    with lock(Timing()) as held:
        assert (held, slow.hits) == (True, 1)


def test_lease_is_waited_for_while_renewed_and_taken_when_it_runs_out(lock, proxy, connect, namespace):
    second = connect()

    def contend(timeout):
        with locked(second.cluster.api, Key(namespace, "app"), timeout, print, EAGER) as held:
            return held

    with lock(EAGER), pytest.raises(Failure, match="Another run is working on it"):
        contend(0)
    undeleted = proxy.inject("DELETE", "/leases/", status=500)
    with lock(Timing(duration=1)):
        pass
    assert undeleted.hits == 1
    assert contend(FOREVER)


def test_work_goes_on_when_an_uninstall_takes_the_namespace_and_its_lease(run, lock, namespace):
    with lock(EAGER._replace(give_up=3, renew=0.2)):
        run.cluster.api.request("DELETE", f"/api/v1/namespaces/{namespace}")
        run.cluster.api.request("DELETE", LEASE.path(namespace))
        run.runner.pause(3.5)  # which a lost Lease would cut short
        assert run.cluster.get(LEASE, namespace, "chartlayers-app") is None
