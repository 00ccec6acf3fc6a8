"""What a person reads when ansible-playbook runs with its default callback."""

import json
import re
import shutil

import pytest

from tests.support.releases import REFUSED, SETTINGS, crd, widget
from tests.support.sites import failures, write

pytest_plugins = ["tests.support.sites"]

PLAN = "chartlayers.helm.plan"

NOTES = "Thank you for installing this chart. " * 30
# The server refuses this object only when Helm sends it.
MISNAMED = """{{ if .Values.refused }}
apiVersion: v1
kind: ConfigMap
metadata: {name: Not_A_Name}
{{ end }}"""
READS = """apiVersion: v1
kind: ConfigMap
metadata: {name: app}
data: {text: "{{ .Values.image.tag }} {{ .Values.replicas }} {{ .Values.motto }}"}
"""
MISSPELT = """\
override__site:
  image:
    tagg: a
overrides: "{{ {'replicaz': 2} }}"
"""


def sections(run):
    """What each task printed, by its name."""
    parts = re.split(r"^(?:TASK \[(.*)\]|PLAY RECAP) \*+$", run.output, flags=re.MULTILINE)
    return dict(zip(parts[1::2], parts[2::2], strict=True))


@pytest.mark.matrix_only(helm=4)
def test_a_deployment_ends_with_what_changed_where_and_to_which_revision(app, playbook):
    install = {"chartlayers.helm.helm_install": app.options()}
    stack = {"chartlayers.helm.helm_stack": {"releases": [app.options(), app.options(name="other")]}}
    tasks = [
        {"name": "preview", **install, "check_mode": True},
        {"name": "first", **install},
        {"name": "again", **install},
        {"name": "silent", **install, "no_log": True},
        {"name": "stack", **stack},
    ]
    run = playbook(tasks)
    shown = {name: re.sub(" +", " ", text) for name, text in sections(run).items()}
    server = run.result("first")["cluster"]["server"]
    assert f"[localhost] A real run would do this on {server}" in shown["preview"]
    assert f"[localhost] Cluster: {server}" in shown["first"]
    assert re.search(rf"\[localhost\] app {app.namespace} install 1 \S+-1.0.0 \S+s changed\n", shown["first"])
    [unchanged] = (line for line in shown["again"].splitlines() if line.startswith("[localhost]"))
    assert unchanged.startswith(f"[localhost] No change on {server}")
    assert unchanged.endswith(f"Release {app.namespace}/app stays at revision 1.")
    assert server not in shown["silent"]
    assert f"] other {app.namespace} install 1 " in shown["stack"]
    assert f"] app {app.namespace} " not in shown["stack"]


@pytest.mark.matrix_only(helm=3)
def test_a_failure_fits_one_screen_and_a_result_that_can_be_read_stays_whole(app, playbook, tmp_path):
    app.add(refused=MISNAMED)
    write(app.chart / "templates/NOTES.txt", NOTES)
    releases = [app.options(name="good"), app.options(name="bad", values={"refused": True}, server_validation=False)]
    releases += [app.options(name=f"later-{number}", needs=["bad"]) for number in range(11)]
    deploy = {"chartlayers.helm.helm_stack": {"releases": releases}}
    write(tmp_path / "included.yml", json.dumps([deploy], default=str))

    def is_whole(name):
        that = [f"{name}.releases | length == 13", f"{name}.releases[0].notes", f"{name}.releases[1].failed"]
        return {"ansible.builtin.assert": {"that": [f"({each}) is truthy" for each in that]}}

    tasks = [
        {"name": "ignored", **deploy, "register": "outcome", "ignore_errors": True},
        is_whole("outcome"),
        {"block": [{"ansible.builtin.include_tasks": "included.yml"}], "rescue": [is_whole("ansible_failed_result")]},
        {"name": "fatal", **deploy, "register": "outcome"},
    ]
    run = playbook(tasks, fails=True)
    shown = sections(run)["fatal"]
    assert "Not_A_Name" in shown
    assert "Thank you" not in shown
    assert sum(len(line) // 120 + 1 for line in shown.splitlines()) <= 35
    assert "Not_A_Name" in sections(run)["ignored"][-2000:]


@pytest.mark.helm(3)
def test_the_role_ends_with_the_table_and_the_cause_of_a_failure(site):
    site.chart({"templates/misnamed.yaml": MISNAMED, "templates/NOTES.txt": NOTES})
    bad = {"name": "bad", "chart": "app", "values": {"refused": True}, "server_validation": False}
    site.variables["app_releases"] = [{"name": "app"}, bad]
    idle = {"app_releases": [{"name": "other", "enabled": False}]}
    run = site(hosts={"target": {}, "idle": idle}, fails=True)
    *_, last, _recap = sections(run).values()
    assert re.search(rf"\[target\] app +{site.namespace} +install +1 ", last)
    assert ("Not_A_Name" in last, "Thank you" in run.output) == (True, False)


@pytest.mark.matrix_only(helm=3)
def test_the_playbook_plan_prints_the_plan_once_and_changes_nothing_or_gives_one_error(helm, site):
    site.chart({"templates/misnamed.yaml": MISNAMED})
    run = site(plays=PLAN, hosts={"good": {}, "bad": {"override": {"refused": True}}}, fails=True)
    assert run.output.count("RELEASE") == run.output.count("Plan for good") == 1
    assert (run.changed, re.findall(r"changed=(\d+)", run.output)) == ([], ["0", "0"])
    assert [each["host"] for each in run.results if each["failed"]] == ["bad"]
    assert run.output.count("fatal:") == 1
    assert "Not_A_Name" in (site.folder / "plans/bad.md").read_text()


@pytest.mark.matrix_only(helm=3)
def test_a_finding_in_an_inventory_layer_names_the_variable_and_its_line(helm, site, tmp_path):
    site.chart({"values.yaml": "{image: {tag: a}, replicas: 1, motto: b}", "templates/settings.yaml": READS})
    file = write(tmp_path / "group_vars/all.yml", MISSPELT)
    sectioned = write(tmp_path / "host_vars/stack.yml", "override__site: {}\noverrides:\n  app:\n    moto: c\n")
    hosts = {"one": {}, "strict": {"app_helm_options": {"strict_values": True}}}
    hosts["stack"] = {"app_releases": [{"name": "app"}]}
    run = site("--extra-vars", '{"override__typed": {"mottoo": "d"}}', plays=PLAN, hosts=hosts, fails=True)
    places = [f"{file}, line 3 (override__site): image.tagg", f"{file}, line 4 (overrides): replicaz"]
    places.append("override__typed: mottoo")
    warnings = "".join(run.output.partition("Plan for")[0].split())  # older cores wrap them
    for place in places:
        assert place in failures(run)["strict"]
        assert place in (tmp_path / "plans/one.md").read_text()
        assert f"[WARNING]:{place}".replace(" ", "") in warnings
    assert f"{sectioned}, line 4 (overrides): moto" in (tmp_path / "plans/stack.md").read_text()
    assert "override.yaml, line" not in run.output


@pytest.mark.helm(4)
def test_the_reason_for_a_prune_is_that_the_release_has_left(any_app):
    app, subchart = any_app, "apiVersion: v2\nname: db\nversion: 1.0.0\n"
    umbrella = app.make_chart({"charts/db/Chart.yaml": subchart, "charts/db/templates/a.yaml": SETTINGS}, name="all")
    split = {"name": "all", "chart": umbrella, "split": True}
    app.stack({"name": "left"}, {"name": "unwanted"}, split, name=app.namespace)
    shutil.rmtree(umbrella / "charts/db")
    result = app.stack({"name": "unwanted", "state": "absent"}, split, name=app.namespace, prune=True, check=True)
    unwanted, parts, left = (each["reasons"] for each in result["releases"])
    assert unwanted == ["the release is to be absent"]
    assert "all-db: it is pruned, since its subchart is no longer enabled" in parts
    assert left == ["it is pruned, since the stack no longer lists it"]


@pytest.mark.helm(3)
@pytest.mark.matrix_only(helm=3)
def test_the_reason_tells_our_own_rollbacks_from_one_by_hand(any_app):
    app = any_app
    app.add(refused=REFUSED)
    app()
    app(values={"refuse": "post-upgrade"}, rollback_on_failure=True, fails=True)
    assert app(check=True)["reasons"] == ["revision 3 came from rollback_on_failure"]
    app(values={"a": 1})
    app.module("release_rollback", {"name": "app", "namespace": app.namespace, "revision": 1})
    assert app(check=True)["reasons"] == ["revision 5 came from release_rollback"]
    app.helm("rollback", "app", "3")
    assert app(check=True)["reasons"] == ["revision 6 came from a rollback or from an upgrade by hand"]


@pytest.mark.helm(4)
@pytest.mark.matrix_only(helm=4)
def test_a_cluster_scoped_resource_has_no_namespace_although_its_crd_is_yet_to_come(any_app):
    app = any_app
    operator = app.make_chart({"crds/a.yaml": crd(app.group).replace("Namespaced", "Cluster")}, name="operator")
    app.add(widget=widget(app.group))
    releases = [app.options(name="operator", chart=operator), app.options(needs=["operator"])]
    preview = app.module("helm_stack", {"releases": releases}, check=True, diff=True)
    assert "+ Widget one\n" in preview["diff"][-1]["prepared"]
    [entry] = (each for each in preview["releases"][1]["not_validated"] if each["kind"] == "Widget")
    assert not entry["namespace"]
    releases.append(app.options(namespace=f"{app.namespace}-other", needs=["operator"]))
    assert "both claim Widget one" in app.module("helm_stack", {"releases": releases}, check=True, fails=True)["msg"]


@pytest.mark.helm(4)
def test_an_entry_of_a_diff_is_either_a_text_or_two_sides(any_app):
    text, sides = any_app(check=True, diff=True, diff_detail="full")["diff"]
    assert (set(text), set(sides)) == ({"prepared"}, {"before_header", "before", "after_header", "after"})
