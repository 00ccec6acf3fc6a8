"""The role `application`, through its playbook."""

import csv
import json
import re
import shlex
import shutil
import socket

import pytest
import yaml

from ansible_collections.chartlayers.helm.plugins.module_utils._files.upload import RECORD
from tests.support.releases import SETTINGS, eventually
from tests.support.sites import APPLICATION, failures, tree, validating, write
from tools import provision
from tools.layout import KUBERNETES, ROOT

pytestmark = pytest.mark.helm(4)

pytest_plugins = ["tests.support.sites"]

UMBRELLA = {"dependencies": [{"name": "so", "version": "~1.x-0", "repository": "@local", "condition": "so.enabled"}]}


def documented(page):
    return re.findall(r"```yaml\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)


def modules_run(run):
    return re.findall(r"Using module file .*/(\w+)\.py", run.output)


@pytest.mark.matrix_only(helm=4)
def test_helm_gets_the_files_in_order_and_a_local_run_packs_no_module(helm, site, tmp_path):
    data = tmp_path / "a b, 'c' \"é\" $HOME"
    log = tmp_path / "calls.jsonl"
    recorder = write(
        tmp_path / "bin/helm", f'#!/bin/sh\nprintf "%s\\0" "$@" >> {log}\necho >> {log}\nexec {helm.path} "$@"'
    )
    recorder.chmod(0o755)
    for name in ("z.yaml", "d/2 {{ nope }}.yaml", "d/1.yaml"):
        write(data / name, json.dumps({"last": name, name: True}))
    listed = [f"{data}/override.yaml", f"{data}/z.yaml", f"{data}/d", {"path": f"{data}/no.yaml", "optional": True}]
    site.variables.update(app_data_path=data, helm_bin_dir=recorder.parent, override={"top": True})

    first = site(extra_vars={"helm_override_files": listed})
    second = site("-vvv", extra_vars={"helm_override_files": listed})

    expected = [f"{data}/{name}" for name in ("z.yaml", "d/1.yaml", "d/2 {{ nope }}.yaml", "override.yaml")]
    calls = [line.split("\0") for line in log.read_text().splitlines()]
    [install] = [call for call in calls if call[0] in ("install", "upgrade") and "--dry-run" not in " ".join(call)]
    given = [install[index + 1] for index, word in enumerate(install) if word in ("-f", "--values")]
    copies = [next(csv.reader([word]))[0] for word in given]  # each ends in the path of its original
    assert [copy[-len(path) :] for copy, path in zip(copies, expected, strict=True)] == expected
    assert "".join(f"[target]   {path}\n" for path in expected) in first.output
    assert site.seen() == {
        "app": {
            "last": "d/2 {{ nope }}.yaml",
            **dict.fromkeys(("top", "z.yaml", "d/1.yaml", "d/2 {{ nope }}.yaml"), True),
        }
    }
    assert second.changed == []
    assert set(modules_run(second)) == {"_start_installed"}


def test_two_applications_in_one_play_keep_their_files_apart_and_one_can_be_removed(site):
    site.chart({}, "other")
    site.variables = {"app_kubernetes_namespace": site.namespace, "app_data_path": f"{site.data}/{{{{ app_name }}}}"}
    calls = [
        {"app_name": "app", "override": {"a": 1}},
        {"app_name": "other", "override": {"b": 2}},
        {"app_name": "app", "app_state": "absent"},
    ]
    run = site(
        plays=[{"hosts": "all", "gather_facts": False, "roles": [{"role": APPLICATION, "vars": v} for v in calls]}]
    )
    printed = [each["shown"] for each in run.results if "shown" in each]
    assert printed == [[f"{site.data}/app/override.yaml"], [f"{site.data}/other/override.yaml"]]
    assert site.seen() == {"other": {"b": 2}}
    assert [(site.data / name / "override.yaml").exists() for name in ("app", "other")] == [False, True]


def test_an_inventory_for_onaps_installer_works_unchanged(site, any_helm, tmp_path):
    site.chart({"resources/overrides/onap-all.yaml": "so: {enabled: true}"}, "onap", **UMBRELLA)
    site.chart({}, "so")
    write(site.charts / "helm/plugins/deploy/deploy.sh", "exit 1")
    write(tmp_path / "certs/rootCA.crt", "PEM\n")
    _, configuration = documented("guides/from-onap.md")
    write(tmp_path / "configuration.yml", configuration)
    same_machine = {"ansible_connection": "local"}
    inventory = {
        "resources": {"hosts": {"resource-host": same_machine}},
        "infrastructure": {"hosts": {"infrastructure-server": same_machine}},
    }
    places = {
        "app_data_path": site.data,
        "app_kubernetes_namespace": site.namespace,
        "helm_bin_dir": any_helm.path.parent,
    }

    run = site.playbook(APPLICATION, "-e@configuration.yml", inventory=inventory, extra_vars=places)

    files = run.result("override_list")["shown"]
    assert files == [f"{site.data}/helm_charts/onap/resources/overrides/onap-all.yaml", f"{site.data}/override.yaml"]
    assert site.seen().keys() == {"onap", "onap-so"}
    shared = {"cacert": "PEM\n", "repository": f"nexus.{socket.gethostname()}"}
    assert site.seen()["onap-so"] == {"enabled": True, "global": shared}


def test_the_layers_of_a_file_a_group_a_host_and_extra_vars_combine(site, tmp_path):
    group = """
helm_override_files:
  - "{{ app_helm_charts_infra_directory }}/values.d"
  - {path: "{{ app_data_path }}/local.yaml", optional: true}
override__10_group: {replicas: 2, image: {tag: "1.27"}, alert: !unsafe "{{ $labels.pod }} is down"}
"""
    host = "override__20_host: {replicas: 5, resources: {limits: {cpu: null}}}"
    write(tmp_path / "group_vars/infrastructure.yml", group)
    write(tmp_path / "host_vars/target.yml", host)
    site.chart({"values.yaml": "resources: {limits: {cpu: 1, memory: 1Gi}}"})
    write(site.charts / "values.d/base.yaml", "replicas: 1\nimage: {repository: nginx}")
    site("-e", json.dumps({"override": {"image": {"tag": "1.28"}}}))
    assert site.seen()["app"] == {
        "replicas": 5,
        "image": {"repository": "nginx", "tag": "1.28"},
        "resources": {"limits": {"memory": "1Gi"}},
        "alert": "{{ $labels.pod }} is down",
    }


def test_a_chart_comes_from_the_upload_then_the_repository_or_from_a_reference(site, make_chart, chart_repository):
    repository = chart_repository()
    for name, version in (("app", "1.0.0"), ("remote", "1.0.0"), ("remote", "2.0.0")):
        files = {"templates/settings.yaml": SETTINGS, "values.yaml": f"source: repository {version}"}
        repository.publish(make_chart(files, name, version=version))
    site.chart({"values.yaml": "source: upload"})
    old = write(site.folder / "old.yaml", "old: spelling")
    site.variables.update(helm_repository_url=repository.url, app_helm_release_name="{{ inventory_hostname }}")
    options = [{"opt": "--timeout 1800"}, {"opt": f"--set-string {shlex.quote('a=b $c')}"}, {"opt": ""}]
    hosts = {
        "uploaded": {"helm_overide_files": [old], "helm_extra_install_options": options},
        "pinned": {"app_helm_chart_name": "remote", "app_helm_chart_version": "1.0.0"},
        "folder": {"app_helm_chart": site.folder / "remote", "app_helm_options": {"release_values": {"a": 1}}},
    }
    run = site(hosts=hosts)
    assert site.seen() == {
        "uploaded": {"source": "upload", "old": "spelling", "a": "b $c"},
        "pinned": {"source": "repository 1.0.0"},
        "folder": {"source": "repository 2.0.0", "a": 1},
    }
    assert "helm_overide_files is the old spelling" in run.output


def test_a_custom_roles_file_reaches_a_stack_and_its_edit_of_a_chart_stays(site, tmp_path):
    def copying(content, dest):
        return yaml.safe_dump([{"ansible.builtin.copy": {"content": content, "dest": dest}}])

    patch = copying("patched: true", "{{ app_helm_charts_infra_directory }}/app/values.yaml")
    write(tmp_path / "roles/patch/tasks/main.yml", patch)
    write(
        tmp_path / "roles/own/tasks/main.yml", copying("one: {a: top}\nglobal: {b: 1}", "{{ app_helm_override_file }}")
    )
    site.chart({"values.yaml": "patched: false", "low.yaml": "a: low\nc: low"})
    low = ["{{ app_helm_charts_infra_directory }}/app/low*"]
    site.variables.update(
        application_pre_install_role="patch",
        app_helm_override_role="own",
        app_releases=[{"name": "one", "chart": "app", "override_files": low}, {"name": "app"}],
        app_helm_options={"parallel": 1, "history_max": 3},
    )
    site()
    shared = {"patched": True, "global": {"b": 1}}
    assert site.seen() == {"one": {"a": "top", "c": "low", **shared}, "app": shared}


@pytest.mark.matrix_only(helm=3)
def test_bad_input_is_refused_by_name_before_the_cluster_changes(helm, site, tmp_path):
    write(tmp_path / "roles/idle/tasks/main.yml", "[]")
    broken = write(tmp_path / "broken.yaml", "a: 1\nb: [\n")
    cases = {
        "no-name": ({"app_name": None}, "app_name is not set"),
        "state": ({"app_state": "gone"}, "Write present or absent"),
        "flag": ({"app_skip_helm_override": "perhaps"}, "app_skip_helm_override is neither true nor false"),
        "version": ({"app_helm_chart_version": 1.10}, "Put it in quotes"),
        "data-path": ({"app_data_path": "here"}, "is not an absolute path"),
        "source": ({"app_helm_charts_install_directory": "nowhere"}, '"nowhere" does not exist on the controller'),
        "chart": ({"app_helm_chart_name": "missing"}, 'No chart named "missing"'),
        "relative": ({"helm_override_files": ["site.yaml"]}, 'helm_override_files[0] "site.yaml" is not an absolute'),
        "invalid": ({"helm_override_files": [broken]}, f"{broken}, line 3: invalid YAML"),
        "role": ({"application_post_install_role": "typo"}, 'application_post_install_role "typo" is not a role'),
        "unwritten": ({"app_helm_override_role": "idle"}, 'The override role "idle" did not write'),
        "opt": ({"helm_extra_install_options": ["--wait"]}, "helm_extra_install_options[0] has no key opt"),
        "quote": ({"helm_extra_install_options": [{"opt": "--set 'a"}]}, "No closing quotation"),
        "option": ({"app_helm_options": {"values_files": []}}, "Use helm_override_files instead"),
        "entry": ({"app_releases": [{"chart": "app"}]}, "app_releases[0] has no name"),
        "twin-a": ({"app_helm_override_file": site.data / "one.yaml"}, "is also that of twin-b"),
        "twin-b": ({"app_helm_override_file": site.data / "one.yaml"}, "is also that of twin-a"),
    }
    run = site(hosts={name: variables for name, (variables, _) in cases.items()}, fails=True)
    messages = failures(run)
    assert {name: messages.get(name) for name, (_, words) in cases.items() if words not in messages.get(name, "")} == {}
    assert site.cluster.get("namespace", site.namespace) is None


def test_a_run_whose_files_another_run_replaced_fails_before_any_write(site, tmp_path):
    """The first run stands still after it has written its files, in the kubectl that it starts before it reads them."""
    gate, waiting = tmp_path / "gate", tmp_path / "waiting"
    waiting.mkdir()
    script = f'touch {waiting}/$$\nuntil [ -e {gate} ]; do sleep 0.1; done\nexec {KUBERNETES}/kubectl "$@"'
    kubectl = write(tmp_path / "bin/kubectl", f"#!/bin/sh\n{script}")
    kubectl.chmod(0o755)
    write(tmp_path / "other/app/Chart.yaml", (site.charts / "app/Chart.yaml").read_text())
    site.variables["app_helm_release_name"] = "{{ inventory_hostname }}"
    second = {"values": {"override": {"run": 2}}, "charts": {"app_helm_charts_install_directory": "other"}, "same": {}}
    held = {"app_helm_options": {"kubectl_path": kubectl}}
    first = site.playbook.start(APPLICATION, inventory=site.inventory(dict.fromkeys(second, held)))
    eventually(lambda: len(list(waiting.iterdir())) >= len(second) or first.poll() is not None, seconds=300)
    stop = {"app_helm_options": {"binary_path": "/no/helm", "kubectl_path": "/no/kubectl"}}
    site(hosts={host: {**variables, **stop} for host, variables in second.items()}, fails=True)
    gate.touch()

    messages = failures(site.playbook.finish(first, fails=True))

    assert messages.keys() == {"values", "charts"}
    assert 'values/override.yaml" no longer has the checksum' in messages["values"]
    assert 'helm_charts/.chartlayers-upload.json" no longer has the checksum' in messages["charts"]
    assert site.seen() == {"same": {}}


def test_a_template_that_was_on_the_target_before_the_first_run_goes_with_its_source(site):
    site.chart({"templates/old.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: old}}"})
    shutil.copytree(site.charts, site.data / "helm_charts")
    site()
    assert site.configmaps().keys() == {"app", "old"}
    (site.charts / "app/templates/old.yaml").unlink()
    site()
    assert site.configmaps().keys() == {"app"}


@pytest.mark.matrix_only(helm=4)
def test_a_cluster_that_only_the_defaults_of_kubernetes_core_name_is_refused(helm, playbook, tmp_path):
    collection = tmp_path / "collections/ansible_collections/kubernetes/core"
    write(collection / "meta/runtime.yml", "action_groups: {helm: []}")
    missing = {"name": "app", "binary_path": "/no/helm", "kubectl_path": "/no/kubectl"}
    tasks = {
        "Bare": {"chartlayers.helm.helm_install": missing},
        "Async": {"chartlayers.helm.helm_stack": {"releases": []}, "async": 60},
        "Named": {"chartlayers.helm.helm_install": {**missing, "kubeconfig_path": "/no/own"}},
        "Same": {"chartlayers.helm.helm_install": missing, "environment": {"KUBECONFIG": "/no/localhost"}},
    }
    play = {
        "hosts": "all",
        "gather_facts": False,
        "ignore_errors": True,
        "module_defaults": {"group/kubernetes.core.helm": {"kubeconfig": "/no/{{ inventory_hostname }}"}},
        "tasks": [{"name": name, **task} for name, task in tasks.items()],
    }
    run = playbook([play])
    advice = 'Write the same under "group/chartlayers.helm.cluster"'
    assert [name for name in tasks if advice in run.result(name)["msg"]] == ["Bare", "Async"]


@pytest.mark.matrix_only(helm=4)
def test_module_defaults_reach_the_roles_release_and_stack(helm, site, closed_port, tmp_path):
    config = yaml.safe_load(site.cluster.kubeconfig.read_text())
    [context] = [each for each in config["contexts"] if each["name"] == config["current-context"]]
    config["clusters"].append({"name": "closed", "cluster": {"server": f"https://127.0.0.1:{closed_port}"}})
    config["contexts"].append({"name": "closed", "context": {**context["context"], "cluster": "closed"}})
    kubeconfig = write(tmp_path / "two.yaml", yaml.safe_dump({**config, "current-context": "closed"}))
    site.variables.update(app_kubeconfig=kubeconfig, app_helm_release_name="{{ inventory_hostname }}")
    site.variables["default_context"] = context["name"]
    hosts = {
        "release": {},
        "stack": {"app_releases": [{"name": "stacked", "chart": "app"}]},
        "own": {"default_context": "closed", "app_kube_context": context["name"]},
    }
    defaults = {"group/chartlayers.helm.cluster": {"kube_context": "{{ default_context }}"}}
    defaults["chartlayers.helm.helm_stack"] = {"defaults": {"values": {"from": "defaults"}}}
    run = site(
        plays=[{"hosts": "all", "gather_facts": False, "module_defaults": defaults, "roles": [APPLICATION]}],
        hosts=hosts,
    )
    assert site.seen().keys() == {"release", "stacked", "own"}
    assert site.seen()["stacked"] == {"from": "defaults"}
    assert "[WARNING]" not in run.output


@pytest.mark.matrix_only(helm=3)
def test_a_pre_install_role_may_deploy_another_application(helm, site, tmp_path):
    inner = {"app_name": "inner", "override": {"inner": {"a": 1}}, "app_releases": [{"name": "inner", "chart": "app"}]}
    inner.update(application_pre_install_role="", application_post_install_role="")
    write(
        tmp_path / "roles/before/tasks/main.yml", json.dumps([{"include_role": {"name": APPLICATION}, "vars": inner}])
    )
    site.playbook.env.update(validating(site.playbook.pairing))
    noted = "{{ [app_helm_result.name] + app_helm_final_override_files }}"
    write(tmp_path / "roles/after/tasks/main.yml", json.dumps([{"name": "After", "debug": {"msg": noted}}]))
    site.variables.update(application_pre_install_role="before", application_post_install_role="after")
    site.variables.update(app_data_path=f"{site.data}/{{{{ app_name }}}}", override={"of": "outer"})

    preview = site(check=True)
    assert (site.data.exists(), site.leftovers()) == (False, [])
    for run in (preview, site()):
        after = [each["msg"] for each in run.results if each["task"] == "After"]
        assert after == [["app", f"{site.data}/app/override.yaml"]]
    assert site.seen() == {"inner": {"a": 1}, "app": {"of": "outer"}}


def test_a_pre_install_role_that_replaces_the_charts_stops_the_deployment(site, tmp_path):
    write(tmp_path / "other/app/Chart.yaml", (site.charts / "app/Chart.yaml").read_text())
    upload = {"chartlayers.helm.chart_upload": {"src": "other", "dest": "{{ app_helm_charts_infra_directory }}"}}
    reading = {"chartlayers.helm.values_info": {"chart": "{{ app_helm_charts_infra_directory }}/app"}}
    write(tmp_path / "roles/before/tasks/main.yml", json.dumps([reading, upload]))
    run = site(hosts={"target": {"application_pre_install_role": "before"}}, fails=True)
    assert "Your role has replaced the charts" in failures(run)["target"]
    assert site.cluster.get("namespace", site.namespace) is None


def test_the_playbook_fails_if_no_host_matches_also_under_limit(helm, playbook):
    inventory = {"infrastucture": {"hosts": {"typo": {"ansible_connection": "local"}}}}
    run = playbook(APPLICATION, "--limit", "typo", inventory=inventory, fails=True)
    assert "-e app_hosts=localhost deploys from this machine" in failures(run)["typo"]


def test_a_hosts_folder_does_not_depend_on_who_else_runs(site):
    site("--limit", "a", hosts={"a": {}, "b": {}})
    assert {path.split("/")[1] for path in tree(site.data) if path != ".gitignore"} == {"a"}
    assert (site.data / "hosts/a/override.yaml").exists()


@pytest.mark.matrix_only(helm=3)
def test_the_examples_of_both_roles_run(helm, site):
    site.chart({}, "shop")
    specs = [ROOT / "roles" / role / "meta/argument_specs.yml" for role in ("application", "override")]
    examples = [yaml.safe_load(spec.read_text())["argument_specs"]["main"]["examples"] for spec in specs]
    site(plays=yaml.safe_load("".join(examples)))
    assert site.seen() == {"shop": {"replicas": 2}}
    assert yaml.safe_load((site.data / "values.yaml").read_text()) == {"replicas": 3, "image": {"tag": "1.10"}}


def test_two_hosts_of_one_app_name_prune_only_their_own_releases(site):
    def deploy(host, *names):
        site.variables.update(app_releases=[{"name": name, "chart": "app"} for name in names])
        site(hosts={host: {"app_helm_options": {"prune": True}}})
        return sorted(site.seen())

    deploy("production", "web", "old")
    assert deploy("staging", "trial") == ["old", "trial", "web"]
    assert deploy("production", "web") == ["trial", "web"]


def test_absent_removes_the_releases_of_onaps_plugin_but_none_that_only_has_such_a_name(site, any_helm, tmp_path):
    defaults = {"values.yaml": "so: {enabled: false}\nredis: {enabled: false}"}
    needs = [{**UMBRELLA["dependencies"][0], "name": name, "condition": f"{name}.enabled"} for name in ("so", "redis")]
    site.chart(defaults)
    place = ("--namespace", site.namespace, "--create-namespace", "--set", "global.zone=a")
    any_helm.run("install", "app", site.charts / "app", "--set", "so.enabled=true", *place)  # as the plugin does
    for name in ("so", "redis"):
        site.chart({}, name)
        any_helm.run("install", f"app-{name}", site.charts / name, *place)
    site.chart(defaults, dependencies=needs)
    shutil.copytree(site.charts, site.data / "helm_charts")
    site("-e", "app_state=absent")
    assert list(site.seen()) == ["app-redis"]


def test_an_included_role_leaves_the_plays_own_defaults_alone(site, tmp_path):
    write(tmp_path / "roles/own/defaults/main.yml", "app_data_path: /own")
    called = {"include_role": {"name": APPLICATION}, "vars": site.variables}
    tasks = [called, {"name": "After", "debug": {"msg": "{{ app_data_path }}"}}]
    site.variables = {}
    run = site(plays=[{"hosts": "all", "gather_facts": False, "roles": ["own"], "tasks": tasks}])
    assert (run.result("After")["msg"], site.seen()) == ("/own", {"app": {}})


def test_a_deployment_prints_few_task_headers_and_has_one_private_action(site):
    run = site()
    assert len(re.findall(r"^TASK \[", run.output, re.MULTILINE)) <= 9
    actions = [each["task_action"].rpartition(".")[2] for each in run.results if "helm." in each["task_action"]]
    assert actions == ["_hosts", "_role_plan", "chart_upload", "override_file", "override_list", "helm_install"]


def test_the_default_certificate_reaches_every_chart_but_one_whose_schema_refuses_it(site, tmp_path):
    write(tmp_path / "certs/rootCA.crt", "PEM")
    closed = {"additionalProperties": False, "properties": {"size": {}}}
    site.chart({"values.schema.json": json.dumps(closed)}, "closed")
    inner = {"properties": {"global": {"$ref": "#/$defs/global"}}, "$defs": {"global": closed}}
    site.chart({"values.schema.json": json.dumps(inner)}, "inner")
    site.chart({}, "parent", dependencies=[{"name": "sub", "version": "1.0.0", "condition": "withSub"}])
    write(site.charts / "parent/charts/sub/Chart.yaml", "{apiVersion: v2, name: sub, version: 1.0.0}")
    write(site.charts / "parent/charts/sub/values.schema.json", json.dumps(inner))
    site.variables["app_releases"] = [
        *({"name": name} for name in ("app", "closed", "inner")),
        {"name": "unchecked", "chart": "inner", "skip_schema_validation": True},
        {"name": "disabled", "chart": "parent", "values": {"withSub": False}},
        {"name": "enabled", "chart": "parent"},
    ]
    site.variables["overrides"] = {"closed": {"size": 1}}
    named = {"override_ca_certificate": "certs/rootCA.crt", "app_releases": None, "app_helm_chart_name": "inner"}

    run = site(hosts={"target": {}, "named": {**named, "app_helm_release_name": "named"}}, fails=True)

    seen = site.seen()
    assert (seen["app"], seen["closed"], seen["inner"]) == ({"global": {"cacert": "PEM"}}, {"size": 1}, {})
    assert "PEM" not in str(seen.pop("enabled"))
    assert {name for name, values in seen.items() if "PEM" in str(values)} == {"app", "unchecked", "disabled"}
    assert {host: "cacert" in message for host, message in failures(run).items()} == {"named": True}


def test_the_role_keeps_its_facts_on_the_host_under_delegate_facts(site, tmp_path):
    def use(name):
        files = [write(tmp_path / f"{name}.yaml", f"of: {name}")]
        given = {"app_helm_release_name": name, "helm_override_files": files}
        return {"import_role": {"name": APPLICATION, "rolespec_validate": False}, "vars": given}

    tasks = [use("first"), {**use("second"), "delegate_to": "localhost", "delegate_facts": True}]
    site(plays=[{"hosts": "all", "gather_facts": False, "tasks": tasks}])
    assert site.seen() == {"first": {"of": "first"}, "second": {"of": "second"}}


@pytest.mark.matrix_only(helm=3)
def test_the_playbooks_have_the_roles_defaults_although_role_variables_are_private(helm, site):
    plays = [{"import_playbook": f"chartlayers.helm.{name}"} for name in ("plan", "status", "explain", "bundle")]
    plays[-1]["vars"] = {"app_bundle": site.folder / "bundle", "app_bundle_options": {"crane_path": provision.crane()}}
    run = site.playbook(plays, inventory=site.inventory(), env={"ANSIBLE_PRIVATE_ROLE_VARS": "1"})
    assert [each["action"] for each in run.result("Plan the release")["plan"]["releases"]] == ["install"]
    assert [each["status"] for each in run.result("Read the releases")["releases"]] == ["absent"]
    assert [each["name"] for each in run.result("_explain")["releases"]] == ["app"]
    assert len(run.result("Build the bundle")["charts"]) == 1


def test_a_working_folder_inside_the_charts_source_is_left_out_of_the_upload(site):
    (site.charts / "work").mkdir()
    site.variables.update(app_data_path=site.charts / "work", override={"a": 1})
    site()
    assert site().changed == []
    assert {path.split("/")[0] for path in tree(site.charts / "work/helm_charts")} == {"app", ".gitignore", RECORD}


def test_a_relative_path_is_found_on_the_controller_whether_or_not_it_is_a_template(site, tmp_path):
    write(tmp_path / "values/a.yaml.j2", "rendered: {{ app_name }}")
    write(tmp_path / "values/a.yaml", "plain: '{{ app_name }}'")
    write(tmp_path / "values/d/b.yaml", "folder: true")
    files = ["values/a.yaml.j2", "values/a.yaml", "values/d", {"path": "values/no.yaml", "optional": True}]
    site.variables["app_helm_release_name"] = "{{ inventory_hostname }}"
    stack = {"app_releases": [{"name": "entry", "chart": "app", "override_files": files}]}
    site(hosts={"release": {"helm_override_files": files}, "stack": stack})
    expected = {"rendered": "app", "plain": "{{ app_name }}", "folder": True}
    assert site.seen() == {"release": expected, "entry": expected}
