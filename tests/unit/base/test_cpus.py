"""By default as many Helms run at once as the process may use CPUs."""

import os

import pytest

from ansible_collections.chartlayers.helm.plugins.module_utils._base import cpus
from tests.support.sites import write

V1 = "4:memory:/kubepods/pod\n3:cpuset:/\n2:cpu,cpuacct:/kubepods/pod\n0::/\n"


@pytest.mark.parametrize(
    ("memberships", "files", "expected"),
    [
        pytest.param("0::/\n", {"cpu.max": "200000 100000"}, 2, id="a pod"),
        pytest.param("0::/\n", {"cpu.max": "10000 100000"}, 1, id="a tenth of a CPU"),
        pytest.param("0::/\n", {"cpu.max": "max 100000"}, 48, id="no limit"),
        pytest.param("0::/\n", {"cpu.max": "6400000 100000"}, 48, id="a limit above the allowed CPUs"),
        pytest.param("0::/a/b:c\n", {"a/b:c/cpu.max": "max 100000", "a/cpu.max": "250000 100000"}, 3, id="from above"),
        pytest.param(V1, {"cpu/cpu.cfs_quota_us": "400000", "cpu/cpu.cfs_period_us": "100000"}, 4, id="cgroup v1"),
        pytest.param(V1, {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 48, id="v1, no limit"),
        pytest.param(None, {}, 48, id="no control groups"),
    ],
)
def test_a_cpu_limit_counts_on_a_large_node(monkeypatch, tmp_path, memberships, files, expected):
    monkeypatch.setattr(os, "cpu_count", lambda: 96)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _process: set(range(48)), raising=False)
    monkeypatch.setattr(cpus, "_GROUPS", tmp_path)
    monkeypatch.setattr(cpus, "_MEMBERSHIPS", tmp_path / "memberships")
    if memberships:
        write(tmp_path / "memberships", memberships)
    for name, text in files.items():
        write(tmp_path / name, f"{text}\n")
    assert cpus.cpu_count.__wrapped__() == expected
