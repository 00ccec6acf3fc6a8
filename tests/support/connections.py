"""Tests connect to the cluster inside their own process, or shorten the Lease of a module's."""

import os
from contextlib import ExitStack
from types import SimpleNamespace
from unittest import mock

import pytest

from ansible_collections.chartlayers.helm.plugins.module_utils._helm.client import Helm
from ansible_collections.chartlayers.helm.plugins.module_utils._kube import cluster as clusters
from ansible_collections.chartlayers.helm.plugins.module_utils._kube import lease
from ansible_collections.chartlayers.helm.plugins.module_utils._model.request import Connection
from tools.layout import DEV


@pytest.fixture
def connect(cluster, environment):
    """`connect(**options)` starts a run in the test's environment, and gives its `runner`, `warnings` and `cluster`."""
    with ExitStack() as stack:

        def start(**options):
            warnings = []
            with mock.patch.dict(os.environ, environment, clear=True):
                client = stack.enter_context(Helm())
                connected = stack.enter_context(
                    clusters.connect(Connection(**options), client.path, client.runner, client.files, warnings.append)
                )
            return SimpleNamespace(runner=client.runner, warnings=warnings, cluster=connected)

        yield start


def lease_timing(folder, pairing, **timing):
    """A module that runs with the returned variables locks with that `Timing`."""
    (folder / "sitecustomize.py").write_text(
        f"import functools, {lease.__name__} as lease\n"
        f"lease.locked = functools.partial(lease.locked, timing=lease.Timing(**{timing}))\n"
    )
    return {"PYTHONPATH": f"{folder}:{DEV}:{pairing.module_path}"}
