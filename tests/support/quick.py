"""The lane `./dev test quick`: the unit tests that use no Helm. They fail if they start a process."""

import sys

import pytest

_STARTS = ("subprocess.Popen", "os.exec", "os.fork", "os.posix_spawn", "os.system")
_running = []


def _refuse_process(event, _arguments):
    if _running and event in _STARTS:
        pytest.fail(f"{_running[0]} starts a process. Give it the fixture pairing, or move it to tests/integration.")


sys.addaudithook(_refuse_process)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.parents[1].name == "unit" and "pairing" not in item.fixturenames:
            item.add_marker(pytest.mark.quick)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    _running[:] = [item.name] if item.get_closest_marker("quick") else []
    try:
        return (yield)
    finally:
        _running.clear()
