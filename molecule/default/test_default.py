import csv
import json

MODULES = ["override_file", "override_list", "helm_install"]


def test_the_public_modules_run_in_order_and_helm_gets_the_list_in_the_fact(host, folder):
    events = map(json.loads, host.file(f"{folder}/events.jsonl").content_string.splitlines())
    public = [each for each in events if each["task_action"].removeprefix("chartlayers.helm.") in MODULES]
    assert [each["task_action"].rpartition(".")[2] for each in public] == MODULES * 2  # converge, then idempotence
    written, listed, installed = public[:3]
    fact = listed["ansible_facts"]["app_helm_final_override_files"]
    values = f"{folder}/helm_charts/values.d"
    assert fact == [f"{values}/10-base.yaml", f"{values}/20-site.yaml", written["dest"]] == installed["override_files"]

    calls = [line.split("\0") for line in host.file(f"{folder}/helm-calls").content_string.splitlines()]
    [install] = [call for call in calls if call[0] in ("install", "upgrade") and "--dry-run" not in " ".join(call)]
    given = [next(csv.reader([word]))[0] for flag, word in zip(install, install[1:]) if flag in ("-f", "--values")]
    # Helm reads private copies, whose paths end with those of the files.
    assert len(given) == len(fact)
    assert all(map(str.endswith, given, fact)), given


def test_each_key_comes_from_its_highest_layer(api):
    assert api.values()["from"] == {"chart": "chart", "base": "base", "site": "site", "inventory": "host"}


def test_a_hosts_layer_keeps_the_groups_and_its_null_removes_a_default(api):
    spec = api.get("deployment", "shop")["spec"]
    assert spec["replicas"] == 2
    assert spec["template"]["spec"]["containers"][0]["resources"]["limits"] == {"memory": "1Gi"}


def test_the_second_run_made_no_revision(api):
    assert api.history() == {"shop": ["deployed"]}


def test_the_generated_file_is_private(host, folder):
    assert host.file(f"{folder}/override.yaml").mode == 0o600
