from functools import reduce
from operator import getitem

import pytest
import yaml


@pytest.fixture
def origins(host, folder):
    explanation = yaml.safe_load(host.file(f"{folder}/explanation.yaml").content_string)
    return {origin["key"]: origin for origin in explanation["origins"]}


def test_the_profile_replaces_a_file_of_the_chart_only_in_the_release(api, host, folder):
    assert api.get("configmap", "shop")["data"]["banner"] == "From the profile\n"
    assert host.file(f"{folder}/helm_charts/shop/banner.txt").content_string == "From the chart\n"


def test_every_explained_value_is_the_one_in_the_cluster(api, origins):
    values = api.values()
    deployed = {key: reduce(getitem, key.split("."), values) for key in origins}
    assert deployed == {key: origin["value"] for key, origin in origins.items()}
    assert deployed == {"replicas": 2, "from.base": "profile", "from.site": "site", "from.inventory": "inventory"}


def test_the_explanation_names_each_winning_layer(origins, folder):
    assert origins["replicas"]["layer"] == "override__tuning"
    assert origins["from.inventory"]["layer"] == "override"
    assert origins["from.site"]["layer"] == f"{folder}/helm_charts/values.d/20-site.yaml"
    assert origins["from.base"]["layer"].startswith(f"{folder}/helm_charts/profile")
