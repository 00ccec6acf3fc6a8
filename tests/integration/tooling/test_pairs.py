"""A few fixed seeds of the pairs of manifests. `./dev pairs` runs any number."""

import os
import re
import subprocess
import sys

from tools.layout import ROOT

# Among them are a claim that grows with its class, rollbacks over a grown claim, and a StatefulSet that grows.
SEEDS = (34, 42, 127, 160, 195, 515)


def test_we_refuse_only_what_plain_helm_fails_at_and_pass_nothing_that_then_fails():
    command = [sys.executable, "-m", "tests.pairs", "--verbose", "--seeds", *map(str, SEEDS)]
    environment = {**os.environ, "PYTHONPATH": str(ROOT)}
    done = subprocess.run(command, env=environment, capture_output=True, encoding="utf-8", check=False)

    assert done.returncode == 0, done.stdout + done.stderr
    verdicts = re.findall(r"^seed \d+, Helm \d: (.*)$", done.stdout, re.MULTILINE)
    assert len(verdicts) == len(SEEDS)
    assert {"both deploy", "Helm fails, and we deploy", "Helm fails, and check mode refuses"} <= set(verdicts)
