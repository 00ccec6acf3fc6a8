"""docs/troubleshooting.md is searched by the words of an error, so its headings must be words that a run prints."""

import ast
import re
from pathlib import Path

import ansible

from tools.layout import ROOT

ANSIBLES, NO_MESSAGES = "Messages from Ansible", "Surprises"


def headings_by_section():
    sections = (ROOT / "docs/troubleshooting.md").read_text().split("\n## ")[1:]
    return {each.partition("\n")[0]: re.findall("^### (.*)", each, re.MULTILINE) for each in sections}


def strings_in(path):
    """Each string of a source file but its docstrings. A placeholder of an f-string becomes {}."""
    nodes = list(ast.walk(ast.parse(path.read_text())))
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    for node in nodes:
        if isinstance(node, ast.JoinedStr):
            yield "".join(part.value if isinstance(part, ast.Constant) else "{}" for part in node.values)
        elif isinstance(node, ast.Constant) and isinstance(node.value, str) and node not in docstrings:
            yield node.value


def missing_from(paths, headings):
    """The headings whose parts stand, in their order, in no one string."""
    text = "\n".join(each.replace("\n", " ") for path in paths for each in strings_in(path))
    patterns = {each: ".*".join(re.escape(part.strip()) for part in each.split("...") if part) for each in headings}
    return [heading for heading, pattern in patterns.items() if not re.search(pattern, text)]


def test_each_message_of_ours_is_still_in_the_source():
    sections = headings_by_section()
    del sections[ANSIBLES], sections[NO_MESSAGES]
    headings = [heading for each in sections.values() for heading in each]
    invented = "Chart ... is on fire"
    assert len(headings) > 40
    assert missing_from((ROOT / "plugins").rglob("*.py"), [*headings, invented]) == [invented]


def test_each_message_of_ansible_is_still_in_its_source():
    files = ("cli/playbook.py", "parsing/vault/__init__.py", "plugins/callback/default.py", "plugins/connection/ssh.py")
    paths = [Path(ansible.__file__).parent / each for each in files]
    assert missing_from(paths, headings_by_section()[ANSIBLES]) == []
