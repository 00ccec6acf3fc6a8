"""Makes the collection's tarball from the files that git tracks, and has galaxy-importer check it."""

from __future__ import annotations

import argparse
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import yaml

from .checkout import copy_files, run
from .layout import ROOT

_WEB = re.compile(r"(?P<scheme>https?)://(?:[^/]*@)?(?P<host>[^/]+)/(?P<path>[^?#]+?)(?:\.git)?/?")
_SSH = re.compile(r"(?:ssh|git)://(?:[^/]*@)?(?P<host>[^/:]+)(?::\d+)?/(?P<path>.+?)(?:\.git)?/?")
_SCP = re.compile(r"(?:[^/:]*@)?(?P<host>[^/:]+):(?!//)/?(?P<path>.+?)(?:\.git)?/?")


def web_address(remote: str) -> str | None:
    """Returns the page of a git remote, without the login that a CI system may have put in its URL."""
    for form in (_WEB, _SSH, _SCP):
        if match := form.fullmatch(remote):
            return "{scheme}://{host}/{path}".format(**{"scheme": "https", **match.groupdict()})
    return None


def _origin() -> str:
    asked = ["git", "config", "--get", "remote.origin.url"]
    return subprocess.run(asked, cwd=ROOT, capture_output=True, text=True, check=False).stdout.strip()


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev build", description=__doc__)
    parser.add_argument("--repository", metavar="URL", help="the project's address; default: the git remote origin")
    parser.add_argument("--output", metavar="FOLDER", type=Path, default=Path(), help="default: the current folder")
    arguments = parser.parse_args()
    repository = web_address(arguments.repository or _origin())
    if repository is None:
        given = "--repository is not a URL" if arguments.repository else "this clone has no remote origin with a URL"
        sys.exit(f"Galaxy requires the address of the project's repository, and {given}. Give --repository=URL.")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        source = copy_files(folder / "source", "--cached")
        galaxy = source / "galaxy.yml"
        galaxy.write_text(yaml.safe_dump({**yaml.safe_load(galaxy.read_text()), "repository": repository}))
        run("ansible-galaxy", "collection", "build", source, folder=folder)
        (tarball,) = folder.glob("*.tar.gz")
        run("python", "-m", "galaxy_importer.main", tarball.name, folder=folder)
        arguments.output.mkdir(parents=True, exist_ok=True)
        print(f"Galaxy would accept {shutil.copy(tarball, arguments.output)}, with the repository {repository}.")


if __name__ == "__main__":
    main()
