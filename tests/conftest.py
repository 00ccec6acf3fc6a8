import os

import pytest
from hypothesis import HealthCheck, settings

pytest_plugins = [
    "tests.support.connections",
    "tests.support.fixtures",
    "tests.support.pages",
    "tests.support.proxy",
    "tests.support.quick",
    "tests.support.releases",
    "tests.support.repositories",
    "tests.support.ssh",
]

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")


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
