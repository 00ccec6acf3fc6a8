"""Which platforms of an image serve a node."""

import pytest

from ansible_collections.chartlayers.helm.plugins.module_utils._bundle.platforms import best_fits


@pytest.mark.parametrize(
    ("offered", "wanted", "chosen"),
    [
        ("amd64 arm64", "amd64/v2", "amd64"),
        ("amd64/v2 arm64", "amd64", "amd64/v2"),
        ("amd64 amd64/v2 amd64/v4", "amd64/v3", "amd64/v2"),
        ("amd64/v3", "amd64/v2", ""),
        ("arm64 arm/v7", "arm64/v8", "arm64"),
        ("arm/v6 arm/v7 arm64", "arm/v7", "arm/v7"),
        ("arm/v5 arm", "arm/v6", "arm/v5"),
        ("arm64", "arm", ""),
    ],
)
def test_a_node_takes_the_highest_variant_that_it_can_run(offered, wanted, chosen):
    platforms = [*(f"linux/{each}" for each in offered.split()), f"windows/{wanted}", ""]
    assert best_fits(platforms, f"linux/{wanted}") == {f"linux/{each}" for each in chosen.split()}
