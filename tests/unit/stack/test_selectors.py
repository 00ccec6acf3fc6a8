import pytest

from ansible_collections.chartlayers.helm.plugins.module_utils._ansible.selection import selected
from ansible_collections.chartlayers.helm.plugins.module_utils._base.errors import Failure
from ansible_collections.chartlayers.helm.plugins.module_utils._model.record import Key

ENTRIES = [
    (Key("shop", "web"), {"chart": "repo/nginx", "labels": {"tier": "front", "public": True}}),
    (Key("shop", "db"), {"chart": "/charts/postgres/", "labels": {"tier": "back", "wave": 1}}),
    (Key("admin", "web-admin"), {"chart": "nginx"}),
    (Key("admin", "off"), {"enabled": False, "labels": {"tier": "front"}}),
]


@pytest.mark.parametrize(
    ("only", "names"),
    [
        (None, "web db web-admin"),
        ([], ""),
        (["web"], "web"),
        (["web*"], "web web-admin"),
        (["*admin*"], "web-admin"),
        (["shop/*"], "web db"),
        (["tier=front"], "web"),
        (["tier!=front"], "db web-admin"),
        (["tier=front", "wave=1"], "web db"),
        (["chart=nginx, namespace==admin"], "web-admin"),
        (["public=true,w*"], "web"),
        (["public!=True"], "db web-admin"),
        (["chart=post*"], "db"),
    ],
)
def test_selectors_choose_by_name_glob_and_label(only, names):
    assert [key.name for (key, _), on in zip(ENTRIES, selected(ENTRIES, only)) if on] == names.split()


@pytest.mark.parametrize(
    "selector", ["", "we", "x*", "tier=none", "teir!=front", "name!=shop/db", "tier=front,wave=1", "web,"]
)
def test_selector_that_matches_nothing_is_an_error(selector):
    with pytest.raises(Failure, match=r"Its releases are: web, db.*labels are: chart, name"):
        selected(ENTRIES, ["web", selector])
