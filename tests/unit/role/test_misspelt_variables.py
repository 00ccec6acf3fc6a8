"""A name with the words of one of the role's variables was meant for it."""

import pytest

from ansible_collections.chartlayers.helm.plugins.module_utils._base.errors import Failure
from ansible_collections.chartlayers.helm.plugins.plugin_utils._inventory.spelling import check_spelling
from tests.unit.role.test_template_variables import TASK, variables_of


def warnings(folder, text):
    found = []
    check_spelling("application", TASK, variables_of(folder, text)[0], found.append)
    return found


@pytest.mark.parametrize(
    ("name", "meant"),
    [
        ("app_chart_version", "app_helm_chart_version"),
        ("app_helm_version", "app_helm_chart_version"),
        ("app_release_name", "app_helm_release_name"),
    ],
)
def test_the_warning_gives_the_right_name(name, meant, tmp_path):
    assert warnings(tmp_path, f"{name}: x\napp_version: x\n") == [f"{name} is ignored. Did you mean {meant}?"]


def test_app_host_is_no_misspelling_of_app_hosts(tmp_path):
    assert warnings(tmp_path, "app_host: shop.example.com\n") == []


@pytest.mark.parametrize(
    ("name", "meant"),
    [("app_plan_required", "app_require_plan"), ("app_helm_only", "app_only"), ("app_locks_dir", "app_lock_dir")],
)
def test_a_limit_that_would_not_hold_is_refused(name, meant, tmp_path):
    with pytest.raises(Failure, match=f"Rename it to {meant}"):
        warnings(tmp_path, f"{name}: true\n")
