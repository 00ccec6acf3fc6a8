"""A failed result is cut to its message if nothing can read the rest."""

from types import SimpleNamespace

import pytest
from ansible import context
from ansible.utils.context_objects import CLIArgs

from ansible_collections.chartlayers.helm.plugins.plugin_utils._report import without_unread_details

OURS = "chartlayers.helm.application"


@pytest.mark.parametrize(
    ("playbooks", "variables", "is_whole"),
    [
        ([OURS], {}, False),
        ([OURS], {"application_post_install_role": "mine"}, True),
        ([OURS, "report.yml"], {}, True),
        (["site.yml"], {}, True),
    ],
)
def test_with_several_hosts_a_failure_is_short_if_only_our_tasks_follow(monkeypatch, playbooks, variables, is_whole):
    monkeypatch.setattr(context, "CLIARGS", CLIArgs({"args": playbooks}))
    task = SimpleNamespace(
        _parent=SimpleNamespace(rescue=[], always=[]),
        register="app_helm_result",
        get_play=lambda: SimpleNamespace(force_handlers=False),
        **dict.fromkeys(("failed_when", "changed_when", "until", "ignore_errors")),
    )
    result = {"failed": True, "msg": "It failed.", "releases": []}
    shown = without_unread_details(result, task, {"ansible_play_batch": ["staging", "prod"], **variables})
    assert (shown["msg"], "releases" in shown) == ("It failed.", is_whole)
