"""What Helm's debug log says of its progress. tests/integration/health reads the logs of real Helms."""

import pytest

from ansible_collections.chartlayers.helm.plugins.module_utils._helm.debug_log import (
    awaits_objects,
    without_debug_entries,
)

POLL = b"wait.go:48: [debug] beginning wait for 3 resources with timeout of 5m0s\n"
GONE = b"wait.go:104: [debug] beginning wait for 1 resources to be deleted with timeout of 5m0s\n"
LEGACY = b'level=DEBUG msg="beginning wait for resources" count=3 timeout=5m0s\n'
WATCH = b'level=DEBUG msg="waiting for resources" count=3 timeout=5m0s\n'
CREATE = b'level=DEBUG msg="creating resource(s)" resources=1\n'


@pytest.mark.parametrize(
    ("log", "earlier_hooks", "awaits"),
    [
        (b"", 0, False),
        (GONE, 0, False),
        (GONE + POLL, 1, True),
        (POLL + b"client.go:142: [debug] creating 1 resource(s)\n", 0, False),
        (LEGACY, 2, True),
        (CREATE + WATCH, 0, True),
        (CREATE + WATCH, 1, False),
        (CREATE + WATCH + WATCH, 1, True),
        (WATCH + CREATE, 0, False),
        (WATCH + CREATE + WATCH, 0, False),
    ],
)
def test_only_the_wait_between_the_hooks_is_that_for_the_objects(log, earlier_hooks, awaits):
    assert awaits_objects(log, earlier_hooks) == awaits


def test_an_error_is_told_without_the_debug_entries_around_it():
    before = "upgrade.go:1: 2030-01-01 [debug] warning: first\nsecond\n"
    after = "helm.go:84: [debug] first\nsecond\nmain.newUpgradeCmd.func2\n\thelm.sh/helm/v3/cmd/helm/upgrade.go:229\n"
    assert without_debug_entries(f"{before}Error: first\nsecond\n{after}") == "Error: first\nsecond\n"
