"""A value reaches the chart with the type and text that it had in the inventory."""

import json

from tests.support.releases import SETTINGS
from tests.support.sites import failures, local_hosts, validating, write
from tools.layout import ROOT

pytest_plugins = ["tests.support.sites"]

CASES = {case["name"]: case for case in json.loads((ROOT / "tests/cases/inventory.json").read_bytes())}
ERRORS = {
    "go-template-without-unsafe": "overrides.v cannot be templated",
    "undefined-variable": "'not_set' is undefined",
}


def allowed(name, pairing):
    """The case's result, or the limit that its note states."""
    if name == "int-above-2-pow-53":
        return {"v": 2**53}
    if name == "templated-int" and pairing.core_version == "2.16":
        return {"v": 3, "w": "4"}
    return CASES[name]["chart_must_see"]


def test_every_inventory_case_reaches_the_chart_or_is_refused_by_name(
    helm, pairing, playbook, module, make_chart, cluster, namespace, vault, tmp_path
):
    for name, case in CASES.items():
        write(tmp_path / "host_vars" / f"{name}.yml", case["inventory"])
    play = {"hosts": "all", "gather_facts": False, "roles": ["chartlayers.helm.override"]}
    inventory = local_hosts({name: {} for name in CASES}, app_data_path=f"{tmp_path}/{{{{ inventory_hostname }}}}")

    run = playbook([play], vault.option, "--diff", "-vvv", inventory=inventory, env=validating(pairing), fails=True)

    refused = failures(run)
    assert refused.keys() == {name for name, case in CASES.items() if "error" in case["chart_must_see"]}
    assert [name for name, words in ERRORS.items() if words not in refused[name]] == []
    assert "made-up-word" not in run.output
    releases = [
        {
            "name": name,
            "chart": make_chart(
                {"templates/settings.yaml": SETTINGS, "values.yaml": case["chart_values"]}, f"c-{name}"
            ),
            "override_files": [tmp_path / name / "override.yaml"],
        }
        for name, case in CASES.items()
        if name not in refused
    ]
    stack = {"releases": releases, "defaults": {"namespace": namespace, "create_namespace": True}}
    assert module("helm_stack", stack, fails=True)["msg"].count("v: Helm rounds an integer") == 1
    stack["defaults"]["ignore_findings"] = [{"kind": "number_spelling"}]
    module("helm_stack", stack)
    deployed = cluster.get("configmaps", None, namespace)["items"]
    seen = {each["metadata"]["name"]: json.loads(each["data"]["values"]) for each in deployed}
    expected = {name: allowed(name, pairing) for name in CASES if name not in refused}
    # As text, since in Python 1 == 1.0 == True.
    assert json.dumps(seen, sort_keys=True) == json.dumps(expected, sort_keys=True)
