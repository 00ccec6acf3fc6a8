"""Says which variables and files a Jinja template draws on, without running it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

import jinja2
from jinja2 import nodes

from ...module_utils._model.merge import KeyPath

_PARSER = jinja2.Environment(extensions=("jinja2.ext.do", "jinja2.ext.loopcontrols"))
PARSING = frozenset(("from_json", "from_yaml", "from_yaml_all"))
_PICKING = (nodes.Template, nodes.Output, nodes.TemplateData, nodes.Name, nodes.Const, nodes.Getattr, nodes.Getitem)
_FILE_LOOKUPS = ("file", "ansible.builtin.file")
_TEMPLATE_LOOKUPS = ("template", "ansible.builtin.template")


class References:
    def __init__(self, template: str) -> None:
        try:
            self._tree = _PARSER.parse(template)
        except jinja2.TemplateSyntaxError:  # its braces are meant for Helm
            self._tree = nodes.Template([])

    @property
    def variables(self) -> set[KeyPath]:
        """`{{ a.b['c'][d] }}` gives (a, b, c) and (d,)."""
        return set(_chains(self._tree))

    @property
    def computes(self) -> bool:
        """Says whether it does more than look up a file or a template, parse, pick by keys, and insert."""
        return _computes(self._tree)

    def parsed_files(self, variable: Callable[[str], Any]) -> Iterator[str]:
        """Yield the path in each `lookup('file', path) | from_yaml`, if it is joined from texts and variables."""
        for parse in self._tree.find_all(nodes.Filter):
            call = parse.node
            if parse.name.endswith(("from_yaml", "from_json")) and isinstance(call, nodes.Call) and call.args[1:]:
                plugin, path = (_joined(each, variable) for each in call.args[:2])
                if plugin in _FILE_LOOKUPS:
                    yield path

    def templates(self, variable: Callable[[str], Any]) -> Iterator[str]:
        """Yield the paths in each `lookup('template', path)`, as far as they are joined from texts and variables."""
        for call in self._tree.find_all(nodes.Call):
            if call.args and isinstance(call.args[0], nodes.Const) and call.args[0].value in _TEMPLATE_LOOKUPS:
                yield from (_joined(each, variable) for each in call.args[1:])


def _computes(node: nodes.Node) -> bool:
    if isinstance(node, nodes.Call) and _chain(node.node) in {("lookup",), ("query",), ("q",)}:
        plugin = _joined(node.args[0], str) if node.args else ""
        return plugin not in (*_FILE_LOOKUPS, *_TEMPLATE_LOOKUPS) or any(_computes(each.value) for each in node.kwargs)
    parses = isinstance(node, nodes.Filter) and node.name.rpartition(".")[2] in PARSING
    return not (parses or isinstance(node, _PICKING)) or any(map(_computes, node.iter_child_nodes()))


def _chains(node: nodes.Node) -> Iterator[KeyPath]:
    if isinstance(node, nodes.Call) and isinstance(node.node, nodes.Getattr):  # a method, such as get or items
        children = [node.node.node, *node.iter_child_nodes(exclude=("node",))]
    elif chain := _chain(node):
        yield chain
        return
    else:
        children = list(node.iter_child_nodes())
    for child in children:
        yield from _chains(child)


def _chain(node: nodes.Node) -> KeyPath:
    if isinstance(node, nodes.Name):
        return (node.name,)
    if isinstance(node, nodes.Getattr) and (start := _chain(node.node)):
        return (*start, node.attr)
    if isinstance(node, nodes.Getitem) and isinstance(node.arg, nodes.Const) and (start := _chain(node.node)):
        return (*start, node.arg.value) if isinstance(node.arg.value, str) else start
    return ()


def _joined(node: nodes.Node, variable: Callable[[str], Any]) -> str:
    if isinstance(node, (nodes.Add, nodes.Concat)):
        return "".join(_joined(child, variable) for child in node.iter_child_nodes())
    if isinstance(node, nodes.Name):
        return str(variable(node.name))
    return str(node.value) if isinstance(node, nodes.Const) else ""
