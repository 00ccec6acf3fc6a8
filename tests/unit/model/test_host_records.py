"""A stack's release without a host's label has its host as the default instance."""

from ansible_collections.chartlayers.helm.plugins.module_utils._model import stamp
from ansible_collections.chartlayers.helm.plugins.module_utils._model.hosts import Hosts
from ansible_collections.chartlayers.helm.plugins.module_utils._model.merge import digest

STORED = {stamp.INSTANCE: digest("staging")}
PROD, STAGING = Hosts(("prod",), ("staging",)), Hosts(("staging",), ("prod",))


def test_the_default_instance_names_the_host():
    assert (PROD.rivals(STORED), STAGING.rivals(STORED)) == (["staging"], [])


def test_a_host_that_starts_to_share_the_release_keeps_the_first():
    shared = {**STORED, **PROD.labels(STORED, alone=False)}
    assert (PROD.rivals(shared), STAGING.rivals(shared)) == ([], [])


def test_a_host_label_or_a_given_instance_counts_for_more():
    assert STAGING.rivals({**STORED, **PROD.labels({}, alone=True)}) == ["prod"]
    assert Hosts(("prod",), ("staging",), instance="staging").rivals(STORED) == []
    assert PROD.rivals({**STORED, stamp.DECLARED: "true"}) == []
