"""`./dev docs` and `./dev build` make what can be published."""

import json
import subprocess
import tarfile

import pytest
import yaml

from ansible_collections.chartlayers.helm.plugins.module_utils._ansible.options import RELEASE, STACKED
from tests.support.sites import write
from tools import provision
from tools.layout import DEV, ROOT


@pytest.fixture
def python(tmp_path):
    def run(*arguments, **variables):
        env = {"HOME": str(tmp_path), "LC_ALL": "C.UTF-8", "PATH": "/usr/bin:/bin", "PYTHONPATH": f"{ROOT}:{DEV}"}
        command = [provision.publishing() / "python", *arguments]
        return subprocess.run(command, env=env | variables, cwd=tmp_path, capture_output=True, text=True, check=False)

    return run


def test_site_has_the_manual_and_every_entry_key_and_role_variable(python, tmp_path):
    built = python("-m", "tools.manual", "--output=site")
    assert built.returncode == 0, built.stderr

    stack = (tmp_path / "site/reference/helm_stack_module.html").read_text()
    assert [key for key in {*RELEASE, *STACKED} if f'id="parameter-releases/{key}"' not in stack] == []
    for role in ROOT.glob("roles/*"):
        page = (tmp_path / f"site/reference/{role.name}_role.html").read_text()
        specs = yaml.safe_load((role / "meta/argument_specs.yml").read_text())["argument_specs"]
        anchors = [f'id="parameter-{entry}--{name}"' for entry, spec in specs.items() for name in spec["options"]]
        assert [each for each in anchors if each not in page] == []
    search = (tmp_path / "site/searchindex.js").read_text()
    assert [page.name for page in ROOT.glob("docs/**/*.md") if f'"{page.relative_to(ROOT)}"' not in search] == []


def test_broken_links_and_unlisted_pages_fail_the_site(python, tmp_path):
    write(
        tmp_path / "source/README.md", "# Home\n\n[a](docs/gone.md) [b](docs/page.md#nowhere) [c](docs/page.md#page)\n"
    )
    write(tmp_path / "source/docs/index.md", "# Manual\n\n## Part\n\n- [Page](page.md)\n")
    write(tmp_path / "source/docs/page.md", "# Page\n")
    write(tmp_path / "source/docs/unlisted.md", "# Unlisted\n")
    write(tmp_path / "source/reference/index.md", "# Reference\n")

    build = "import pathlib, tools.manual as x; x.build_pages(pathlib.Path('source'), pathlib.Path('site').resolve())"
    built = python("-c", build)

    warnings = [line for line in built.stderr.splitlines() if "WARNING" in line]
    assert (built.returncode, len(warnings)) == (1, 3), built.stderr
    assert all(word in "".join(warnings) for word in ("gone.md", "nowhere", "unlisted.md"))


def test_galaxy_accepts_the_tarball(python, tmp_path):
    remote = "--repository=https://ci:token@git.example.com/platform/helm.git"
    # Galaxy's run of ansible-lint only warns, and `./dev lint` has a stricter one.
    built = python("-m", "tools.build", remote, GALAXY_IMPORTER_RUN_ANSIBLE_LINT="false")
    assert "Importer processing completed successfully" in built.stdout, built.stdout + built.stderr

    with tarfile.open(next(tmp_path.glob("chartlayers-helm-*.tar.gz"))) as archive:
        manifest = json.load(archive.extractfile("MANIFEST.json"))
    assert manifest["collection_info"]["repository"] == "https://git.example.com/platform/helm"


def test_build_invents_no_address(python, tmp_path):
    refused = python("-m", "tools.build", "--repository=/srv/git/helm")
    assert (refused.returncode, "Give --repository=URL" in refused.stderr) == (1, True)
    assert list(tmp_path.glob("*.tar.gz")) == []
