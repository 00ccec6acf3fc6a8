import os

import pytest
from hypothesis import HealthCheck, settings

from tools import pairings

pytest_plugins = [
    "tests.support.connections",
    "tests.support.fixtures",
    "tests.support.releases",  # pytest must load it before pages imports it.
    "tests.support.pages",
    "tests.support.proxy",
    "tests.support.quick",
    "tests.support.repositories",
    "tests.support.ssh",
]

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")


def pytest_collection_modifyitems(config, items):
    """Leaves a whole test to ./dev matrix if `matrix_only` names the only Helm that it runs on."""
    if pairings.VARIABLE in os.environ:
        return
    left_out = [item for item in items if _runs_only_in_matrix(item)]
    if left_out:
        config.hook.pytest_deselected(items=left_out)
        items[:] = [item for item in items if item not in left_out]


def _runs_only_in_matrix(item):
    matrix_only, helm = item.get_closest_marker("matrix_only"), item.get_closest_marker("helm")
    if not matrix_only or not helm or "helm" in item.fixturenames:
        return False
    return matrix_only.kwargs["helm"] == helm.args[0]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _refuse_skip_in_ci((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _refuse_skip_in_ci((yield))


def _refuse_skip_in_ci(report):
    if report.skipped and not hasattr(report, "wasxfail") and os.environ.get("CI") == "true":
        report.outcome, report.longrepr = "failed", f"CI allows no skip. {report.longrepr[2]}"
    return report
