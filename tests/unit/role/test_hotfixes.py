"""Whatever a release's values are, each value of `override` is the one that Helm ends up with."""

import random

import pytest

from ansible_collections.chartlayers.helm.plugins.module_utils._base.errors import Failure
from ansible_collections.chartlayers.helm.plugins.module_utils._model.merge import merge, scalars
from ansible_collections.chartlayers.helm.plugins.plugin_utils._inventory.top_layer import (
    refuse_idle_sections,
    release_under,
)


def tree(draw, depth=0):
    def value():
        return tree(draw, depth + 1) if depth < 2 and draw.random() < 0.5 else draw.choice([1, 2, "x", None, False])

    return {key: value() for key in draw.sample("abc", draw.randint(1, 3))}


@pytest.mark.parametrize("in_file", [True, False])
def test_the_result_is_that_of_override_laid_over_the_files_and_the_values(in_file):
    draw = random.Random(1)
    for _ in range(100):
        file, override, values = tree(draw), tree(draw), draw.choice([{}, tree(draw)])
        options = {"values": values, **release_under(override, {"values": values}, in_file)}
        files = [file, override] if in_file else [file]
        deployed = merge([*files, options["values"], options.get("top_values", {})])
        assert deployed == merge([*files, values, override])
        assert dict(scalars(override)).items() <= dict(scalars(deployed)).items()


@pytest.mark.parametrize(("db", "only"), [({"enabled": "no"}, None), ({"state": "absent"}, None), ({}, "web")])
def test_an_override_that_reaches_no_deployed_release_is_refused(db, only):
    stack = {"releases": [{"name": "web"}, {"name": "db", **db}], "defaults": {"namespace": "shop"}, "only": only}
    refuse_idle_sections({"web": {"a": 1}, "db": {"a": 1}}, stack)
    with pytest.raises(Failure, match="has the section db, but"):
        refuse_idle_sections({"db": {"a": 1}}, stack)
