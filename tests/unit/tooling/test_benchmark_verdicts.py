"""The benchmark and the fault campaign must be able to say no."""

import pytest

from benchmarks.speed.cases import cases
from benchmarks.speed.race import Run
from benchmarks.speed.report import report
from benchmarks.speed.rig import Sample
from tests.faults.verdict import problems

RECORD = "Secret/sh.helm.release.v1.victim.v2"
CONVERGED = {
    **{f"ConfigMap/{name}": {} for name in (*"abcdefgh", "only-new", "pre-install", "post-install")},
    "Service/web": {},
    "PersistentVolumeClaim/data": {"uid": "1"},
    "Secret/credentials": {"uid": "2"},
    RECORD: {"labels": {"owner": "helm", "version": "2", "status": "deployed"}},
}


@pytest.mark.parametrize(
    ("damage", "expected"),
    [
        ({}, []),
        ({"PersistentVolumeClaim/data": {"uid": "9"}}, ["PersistentVolumeClaim/data was replaced"]),
        ({"ConfigMap/post-install": None}, ["ConfigMap/post-install is missing"]),
        ({"ConfigMap/only-old": {"labels": {"edition": "old"}}}, ["ConfigMap/only-old is still old"]),
        ({RECORD: {"labels": {"owner": "helm", "version": "2", "status": "failed"}}}, ["The release is failed"]),
    ],
)
def test_fault_campaign_reports_what_a_recovery_got_wrong(damage, expected):
    after = {name: metadata for name, metadata in {**CONVERGED, **damage}.items() if metadata is not None}
    assert problems("present", {}, CONVERGED, after) == expected


def test_fault_campaign_reports_what_an_uninstall_left():
    after = {"ConfigMap/pre-install": {}, "Service/web": {}}
    assert problems("absent", CONVERGED, CONVERGED, after) == ["Service/web is still there"]


def test_benchmark_judges_each_target_by_the_median():
    case = cases(30)["unchanged"]
    core, helmfile = case.targets
    seconds = {case.ours: [2, 3, 50], core: [31], helmfile: [12]}
    results = {entry: [Run(Sample(each, 1, 100, 1, 1), 0) for each in times] for entry, times in seconds.items()}

    text = report([(case, results)])

    assert "| 10 times as fast as kubernetes.core.helm | 10.33 times | met |" in text
    assert "| 9 times as fast as helmfile sync | 4.00 times | **missed** |" in text


def test_benchmark_gives_the_floor_beside_a_missed_target():
    case = cases(30)["role"]
    (core,) = case.targets
    seconds = {case.ours: 3, core: 2, case.floor: 2.5}
    results = {entry: [Run(Sample(each, 1, 100, 1, 1), 0)] for entry, each in seconds.items()}
    assert "| 1.50 times; the floor is 1.25 | **missed** |" in report([(case, results)])


def test_benchmark_gives_the_floor_as_a_speed_beside_a_target_of_speed():
    case = cases(30)["install"]
    (helmfile,) = case.targets
    seconds = {case.ours: 5, helmfile: 6, case.floor: 4}
    results = {entry: [Run(Sample(each, 1, 100, 1, 1), 0)] for entry, each in seconds.items()}
    assert "| 1.20 times; the floor is 1.50 | **missed** |" in report([(case, results)])
