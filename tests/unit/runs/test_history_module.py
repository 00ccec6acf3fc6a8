"""The module behind the playbook history checks its entries before it reaches a cluster."""

import pytest

pytestmark = pytest.mark.helm(4)


def test_every_bad_entry_is_reported(module):
    releases = [{"name": "a", "enabled": "perhaps"}, {"name": "b"}, {"name": "c", "enabled": "later"}]
    message = module("_history", {"releases": releases}, fails=True)["msg"]
    assert [f"releases[{index}]" in message for index in range(3)] == [True, False, True]
