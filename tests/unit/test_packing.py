import ast
import base64
import io
import zipfile

KEEP = {"ANSIBLE_KEEP_REMOTE_FILES": "1"}


def shipped(folder):
    """The files in the one payload under `folder`."""
    (wrapper,) = folder.rglob("AnsiballZ_helm_install.py")
    texts = (node.value for node in ast.walk(ast.parse(wrapper.read_text())) if isinstance(node, ast.Constant))
    payload = max((text for text in texts if isinstance(text, (str, bytes))), key=len)
    return sorted(zipfile.ZipFile(io.BytesIO(base64.b64decode(payload))).namelist())


def test_quick_packing_ships_the_files_that_ansible_would(helm, playbook, tmp_path):
    """With async, the action leaves the packing to Ansible."""
    payloads = []
    for keywords in ({}, {"async": 60, "poll": 1}):
        folder = tmp_path / f"remote-{len(payloads)}"
        task = {"chartlayers.helm.helm_install": {"name": "app"}, **keywords}
        run = playbook([task], env={**KEEP, "ANSIBLE_REMOTE_TMP": folder}, fails=True)
        assert "There is no kubeconfig" in run.output
        payloads.append(shipped(folder))
    assert payloads[0] == payloads[1]
    assert any(name.endswith("_legacy/rules.py") for name in payloads[0])
