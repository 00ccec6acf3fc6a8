"""A StatefulSet's volumes grow under a running pod. tests/integration/apply/test_growing_volumes.py has the rest."""

import pytest

from tests.support.releases import eventually
from tests.support.volumes import STATEFUL_SET, add_storage_class, apply, owners, sizes


@pytest.fixture
def database(app):
    """No provisioner runs, so the one volume of the class is made by hand."""
    volume = {"accessModes": ["ReadWriteOnce"], "capacity": {"storage": "1Gi"}, "storageClassName": app.namespace}
    volume["hostPath"] = {"path": f"/volumes/{app.namespace}", "type": "DirectoryOrCreate"}
    add_storage_class(app)
    apply(app, {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": app.namespace}, "spec": volume})
    app.add(database=STATEFUL_SET)
    yield app
    app.kubectl("delete", "storageclass,persistentvolume", app.namespace, "--wait=false")


def test_a_volume_grows_while_its_pod_runs_on_and_keeps_its_file(database):
    """Each start adds a line to a file on the volume, and prints the file."""
    app, values = database, {"image": database.cluster.image, "replicas": 1}
    app(values=values, wait=True)
    eventually(lambda: app.kubectl("logs", "app-0") == "start\n")
    pod, claim, old = app.uid("pod", "app-0"), app.uid("pvc", "data-app-0"), app.uid("statefulset", "app")

    assert app(values={**values, "size": "2Gi"}, wait=True)["health"] == "ready"
    assert sizes(app) == ["2Gi", "2Gi"]
    new = app.uid("statefulset", "app")
    assert new != old
    eventually(lambda: owners(app.get("pod", "app-0")) == owners(app.get("pvc", "data-app-0")) == [new])
    assert not app(values={**values, "size": "2Gi"}, wait=True)["changed"]

    app.helm("rollback", "app", "1")
    assert sizes(app) == ["2Gi", "2Gi"]
    assert (app.uid("pod", "app-0"), app.uid("pvc", "data-app-0")) == (pod, claim)
    (status,) = app.get("pod", "app-0")["status"]["containerStatuses"]
    assert (status["restartCount"], list(status["state"])) == (0, ["running"])

    app.kubectl("delete", "pod", "app-0")
    eventually(lambda: app.kubectl("logs", "app-0", check=False) == "start\nstart\n", seconds=180)
