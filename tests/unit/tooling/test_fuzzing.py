"""The quick form of ./dev fuzz."""

import pytest

from ansible_collections.chartlayers.helm.plugins.module_utils._base.errors import Failure
from ansible_collections.chartlayers.helm.plugins.module_utils._model.settings import Setting
from ansible_collections.chartlayers.helm.plugins.module_utils._templates.reach import find_reach
from tests.fuzz.readers import READERS, accepts

INPUTS = {"templates": 100, "archives": 200}


@pytest.mark.parametrize("reader", READERS)
def test_random_input_is_read_or_refused_with_a_failure(reader):
    accepted = [seed for seed in range(INPUTS.get(reader, 1000)) if accepts(reader, seed)]
    assert accepted, "The inputs never get past the reader's first check."


@pytest.mark.parametrize(
    ("kind", "text", "cause"),
    [("json", "a=" + "[" * 100_000, "too deeply"), ("raw", "a={," * 9, "closing brace")],
    ids=["deep", "open"],
)
def test_a_setting_that_never_closes_is_refused(kind, text, cause):
    with pytest.raises(Failure, match=cause):
        list(Setting(kind, text).assignments())


def test_actions_inside_actions_are_followed_only_so_far():
    reach = find_reach([b"{{ tpl . . }}"], [b"{" * 30_000], {}, {})
    assert reach.everything
    assert sum(map(len, reach.strings)) < 2_000_000
