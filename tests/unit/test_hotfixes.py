"""Whatever a release's values are, each value of `override` is the one that Helm ends up with."""

import random

import pytest

from ansible_collections.chartlayers.helm.plugins.module_utils._model.merge import merge, scalars
from ansible_collections.chartlayers.helm.plugins.plugin_utils._inventory.top_layer import release_under


def tree(draw, depth=0):
    def value():
        return tree(draw, depth + 1) if depth < 2 and draw.random() < 0.5 else draw.choice([1, 2, "x", None, False])

    return {key: value() for key in draw.sample("abc", draw.randint(1, 3))}


@pytest.mark.parametrize("seed", range(4))
def test_the_result_is_that_of_override_laid_over_the_values(seed):
    draw = random.Random(seed)
    for _ in range(25):
        override, values = tree(draw), tree(draw)
        deployed = merge([override, release_under(override, {"values": values})["values"]])
        assert deployed == merge([values, override])
        assert dict(scalars(override)).items() <= dict(scalars(deployed)).items()
