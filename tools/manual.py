"""Builds the manual and the reference as a site with search. A broken link fails the build."""

from __future__ import annotations

import argparse
import posixpath
import re
import shutil
import tempfile
from pathlib import Path

from .checkout import copy_files, run
from .layout import DEV
from .reference import write_reference

_SETTINGS = {
    "project": "chartlayers.helm",
    "html_title": "chartlayers.helm",
    "html_theme": "furo",
    "html_show_copyright": False,
    "html_copy_source": False,
    "html_static_path": ["_static"],
    "html_css_files": ["manual.css"],
    "extensions": ["myst_parser", "sphinx_antsibull_ext"],
    "root_doc": "README",
    "include_patterns": ["*.md", "docs/**", "examples/**", "reference/**"],
    "myst_heading_anchors": 4,
    "smartquotes": False,  # it would turn the hyphens of --set into a dash
    "highlight_language": "none",
    # The reference also points into Ansible's own manual, which an offline build cannot look into.
    "nitpicky": True,
    "nitpick_ignore_regex": [("std:ref", r"(?!ansible_collections\.chartlayers\.).*")],
}
# The theme has its own contents of a page, and is too narrow for our tables and the playbooks' output.
_STYLE = "nav.contents { display: none } @media (min-width: 97em) { .content { width: 64em } }"


def sidebar(contents: str) -> str:
    """Turns each section of docs/index.md into a part of the sidebar. Sphinx fails on a page that is in none."""
    parts = {}
    for section in contents.split("\n## ")[1:]:
        pages = re.findall(r"^(?:\||-) \[[^]]+\]\(([^)#]+)\.md\)", section, re.MULTILINE)
        parts[section.partition("\n")[0]] = [posixpath.normpath(f"docs/{page}") for page in pages]
    parts["Reference"] = ["Modules and roles <reference/index>", "All pages <docs/index>"]
    trees = (
        "\n".join(["```{toctree}", ":hidden:", f":caption: {title}", *pages, "```"]) for title, pages in parts.items()
    )
    return "\n\n" + "\n\n".join(trees) + "\n"


def build_pages(source: Path, dest: Path) -> None:
    (source / "conf.py").write_text("".join(f"{name} = {value!r}\n" for name, value in _SETTINGS.items()))
    (source / "_static").mkdir()
    (source / "_static/manual.css").write_text(_STYLE)
    with (source / "README.md").open("a") as home:
        home.write(sidebar((source / "docs/index.md").read_text()))
    for page in source.glob("examples/**/*.md"):
        page.write_text(f"---\norphan: true\n---\n{page.read_text()}")
    run("sphinx-build", "--quiet", "--fail-on-warning", "--doctree-dir=.doctrees", ".", dest, folder=source)
    shutil.copy(dest / "README.html", dest / "index.html")


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev docs", description=__doc__)
    parser.add_argument("--output", metavar="FOLDER", type=Path, default=DEV / "site", help="default: .dev/site")
    dest = parser.parse_args().output.resolve()
    with tempfile.TemporaryDirectory() as name:
        source = copy_files(Path(name), "--cached", "--others", "--exclude-standard")
        write_reference(source, source / "reference")
        build_pages(source, dest)
    print(f"Open {dest / 'index.html'}")


if __name__ == "__main__":
    main()
