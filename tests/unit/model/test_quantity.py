import pytest

from ansible_collections.chartlayers.helm.plugins.module_utils._model.quantity import quantity


@pytest.mark.parametrize(("one", "other"), [("1Gi", "1024Mi"), ("1.5Gi", "1536Mi"), ("1e9", "1G"), (1e18, "1E")])
def test_spellings_of_one_amount_are_equal(one, other):
    assert quantity(one) == quantity(other) > 0


@pytest.mark.parametrize("text", [None, "", "1GB", "1K", "-1Gi", "1e99999999"])
def test_what_is_no_size_has_no_amount(text):
    assert quantity(text) is None
