"""All named templates of an umbrella share one namespace. A piece borrows those that it would miss or get wrong."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from .._model.chart import Chart
from .._model.dependencies import Subchart, enabled_subcharts
from .._templates.bodies import Body, definitions
from .._templates.lexer import quote
from .._templates.reach import Namespace
from .._templates.texts import templates_of


class Member(NamedTuple):
    """A member is an enabled chart at its place in the umbrella."""

    path: str  # from the top chart's folder, by aliases, with a closing slash
    chart: Chart


def members(root: Chart, merged: Mapping[str, Any], path: Sequence[Subchart], helm_major: int) -> Iterator[Member]:
    """Yield the subchart that `path` leads to, and the enabled ones below it."""
    yield Member("".join(f"charts/{step.name}/" for step in path), path[-1].chart)
    if path[-1].chart.subcharts:
        for subchart in enabled_subcharts(root, merged, path, helm_major):
            yield from members(root, merged, (*path, subchart), helm_major)


def precedence(path: str) -> tuple[int, str]:
    """Of two files that define one name, the lower wins."""
    return path.count("/"), path


def namespace_of(charts: Iterable[Member]) -> Namespace:
    """Return the definition that wins for each name."""
    highest: dict[Chart, str] = {}
    for path, chart in sorted(charts, key=lambda member: precedence(member.path)):
        highest.setdefault(chart, path)
    files = [(place + path, text) for chart, place in highest.items() for path, text in templates_of(chart)]
    winners: dict[str, Body] = {}
    for _, text in sorted(files, key=lambda file: precedence(file[0]), reverse=True):
        for body in definitions(text):
            if not body.is_empty or body.name not in winners:
                winners[str(body.name)] = body
    return winners


def borrowed(called: Iterable[str], own: Namespace, umbrella: Namespace) -> dict[str, bytes]:
    """Return a file with the definitions that the piece lacks. In its top chart, they beat those of subcharts."""
    names = (name for name in sorted(called) if name not in own or own[name].text != umbrella[name].text)
    text = b"".join(umbrella[name].text for name in names)
    return {"templates/_from_the_umbrella.tpl": text} if text else {}


def refusals(called: Collection[str], own: Namespace, umbrella: Namespace) -> dict[str, bytes]:
    """Return a file that makes a call fail of any other name for which another definition wins in the umbrella."""
    advice = (
        'Another chart of the umbrella overrides the template "%s", and split cannot follow this call of it. '
        "Call it by a literal name, or turn split off."
    )
    text = b"".join(
        b"{{ define %s }}{{ fail %s }}{{ end }}\n" % (quote(name), quote(advice % name))
        for name in sorted(own)
        if name not in called and own[name].text != umbrella[name].text and not umbrella[name].is_empty
    )
    return {"templates/_elsewhere_in_the_umbrella.tpl": text} if text else {}
