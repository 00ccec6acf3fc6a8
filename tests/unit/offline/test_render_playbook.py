"""The playbook `render`, with no cluster and with hosts that cannot be reached."""

import pytest
import yaml

from tests.support.sites import failures, write

RENDER = "chartlayers.helm.render"
SETTINGS = """
apiVersion: v1
kind: ConfigMap
metadata: {name: {{ .Release.Name }}}
data: {size: {{ required "Set size." .Values.size | quote }}}
"""


@pytest.fixture
def inventory(make_chart, tmp_path, closed_port):
    make_chart(
        {"Chart.yaml": "{apiVersion: v2, name: app, version: 1.0.0}", "templates/a.yaml": SETTINGS}, "charts/app"
    )
    variables = {
        "ansible_host": "127.0.0.1",
        "ansible_port": closed_port,
        "ansible_become": True,
        "ansible_python_interpreter": "/missing/python",
        "ansible_remote_tmp": tmp_path / "of-the-host/tmp",
        "helm_bin_dir": "/missing/bin",
        "app_kubeconfig": "{{ vault_kubeconfig }}",
        "app_name": "shop",
        "app_data_path": tmp_path / "of-the-host",
        "app_helm_charts_install_directory": tmp_path / "charts",
    }
    return lambda hosts, **more: {"infrastructure": {"hosts": hosts, "vars": {**variables, **more}}}


def files_in(folder):
    return {str(path.relative_to(folder)): path.read_text() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.helm(4)
def test_the_folder_follows_the_inventory_and_keeps_what_is_not_its_own(any_helm, playbook, inventory, tmp_path):
    def render(names, *options, size=1, **keywords):
        releases = [{"name": name, "chart": "app", "values": {"size": size}} for name in names]
        return playbook(RENDER, *options, inventory=inventory({"site": {}}, app_releases=releases), **keywords)

    folder = tmp_path / "rendered/site"
    render(["db", "old", "web"])
    first = files_in(folder)
    assert first.keys() == {"shop/db.yaml", "shop/old.yaml", "shop/web.yaml"}
    assert [each["data"] for each in yaml.safe_load_all(first["shop/db.yaml"])] == [{"size": "1"}]
    assert not (tmp_path / "of-the-host").exists()

    own = {"shop/copy.yaml": first["shop/old.yaml"], "shop/notes.yaml": "mine: true\n"}
    for name, text in own.items():
        write(folder / name, text)
    assert "Set size." in failures(render(["db", "web"], size=None, fails=True))["site"]
    assert files_in(folder).keys() - {*first, *own} == {"INCOMPLETE.yaml"}

    render(["db", "web"], "-e", "app_only=web", size=2)
    now = files_in(folder)
    assert {name for name in now if now[name] != {**first, **own}.get(name)} == {"INCOMPLETE.yaml", "shop/web.yaml"}

    render(["db", "web"])
    assert files_in(folder) == {**own, "shop/db.yaml": first["shop/db.yaml"], "shop/web.yaml": first["shop/web.yaml"]}


@pytest.mark.helm(3)
def test_each_host_is_told_what_only_it_could_have_known(any_helm, playbook, inventory, tmp_path):
    write(tmp_path / "roles/mine/tasks/main.yml", "[{ansible.builtin.fail: {}}]")
    mine = write(tmp_path / "rendered/occupied/shop/shop.yaml", "mine: true\n")
    hosts = {
        "optional": {"helm_override_files": [{"path": "/missing/site.yaml", "optional": True}]},
        "prepared": {"application_pre_install_role": "mine", "override": {"size": "{{ ansible_system | default(7) }}"}},
        "overriding": {"app_helm_override_role": "mine"},
        "occupied": {},
        "version": {"app_kube_version": "latest"},
    }
    run = playbook(RENDER, inventory=inventory(hosts, app_helm_chart_name="app", override={"size": 1}), fails=True)
    messages = failures(run)
    assert messages.keys() == {"overriding", "occupied", "version"}
    assert "your override role" in messages["overriding"]
    assert ("would be replaced" in messages["occupied"], mine.read_text()) == (True, "mine: true\n")
    assert 'is "latest"' in messages["version"]
    output = " ".join(run.output.split())
    assert "A deployment reads /missing/site.yaml on optional" in output
    assert "whatever it sets or writes for prepared is missing" in output
    assert "variables of prepared seem to use its facts" in output
    assert yaml.safe_load((tmp_path / "rendered/prepared/shop/shop.yaml").read_text())["data"] == {"size": "7"}
    assert {each.parent.name for each in tmp_path.glob("rendered/*/INCOMPLETE.yaml")} == messages.keys()
