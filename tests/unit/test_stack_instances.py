"""Environments that each have an instance prune all that they drop, and nothing of each other's."""

import random

import pytest

from ansible_collections.chartlayers.helm.plugins.module_utils._model.record import Key
from ansible_collections.chartlayers.helm.plugins.module_utils._plan.ownership import find_ownership


@pytest.mark.parametrize("seed", range(10))
def test_each_environment_prunes_exactly_what_it_dropped_wherever_it_moves(seed):
    draw, found, before = random.Random(seed), {}, {"staging": set(), "prod": set()}
    for _ in range(30):
        instance = draw.choice(list(before))
        choices = [Key(namespace, f"{instance}-{name}") for namespace in "xyz" for name in "ab"]
        listed = set(draw.sample(choices, draw.randint(1, 3)))
        ownership = find_ownership("shop", instance, listed, found, declared=True)
        assert (set(ownership.unlisted), ownership.unproved) == (before[instance] - listed, [])
        found = {key: labels for key, labels in found.items() if key not in ownership.unlisted}
        found.update(dict.fromkeys(listed, ownership.marks))
        before[instance] = listed
