"""A few fixed seeds of the history tester. `./dev histories` runs any number."""

import os
import re
import subprocess
import sys

from tools.layout import ROOT

SEEDS = range(8)


def test_random_histories_lose_nothing_on_either_helm(tmp_path):
    options = [f"--seed={SEEDS.start}", f"--runs={len(SEEDS)}", "--no-shrink", "--verbose", f"--save={tmp_path}"]
    command = [sys.executable, "-m", "tests.histories", *options]
    environment = {**os.environ, "PYTHONPATH": str(ROOT)}
    done = subprocess.run(command, env=environment, capture_output=True, encoding="utf-8", check=False)

    assert done.returncode == 0, done.stdout + done.stderr
    passed = re.findall(r"^seed (\d+), Helm (\d): passed 8 steps$", done.stdout, re.MULTILINE)
    assert sorted((int(seed), int(helm)) for seed, helm in passed) == [(seed, 3 + seed % 2) for seed in SEEDS]
    assert "has no allow_deletes" not in done.stdout
    assert re.search(r"^ +deleted PersistentVolumeClaim ", done.stdout, re.MULTILINE), "No history risked a volume."


def test_a_port_that_only_a_failed_revision_had_is_removed(tmp_path):
    history = ROOT / "tests" / "cases" / "ports-of-a-failed-revision.json"
    command = [sys.executable, "-m", "tests.histories", f"--replay={history}", f"--save={tmp_path}"]
    environment = {**os.environ, "PYTHONPATH": str(ROOT)}
    done = subprocess.run(command, env=environment, capture_output=True, encoding="utf-8", check=False)
    assert "passed 3 steps" in done.stdout, done.stdout + done.stderr
