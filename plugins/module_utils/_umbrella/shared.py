"""All named templates of an umbrella share one namespace. A piece borrows those that it would miss or get wrong."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from .._model.chart import Chart
from .._model.dependencies import Subchart, enabled_subcharts
from .templates import Definition, calls, computes_names, definitions, name_parts, only_defines, quote

Namespace = dict[bytes, Definition]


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


def is_partial(path: str) -> bool:
    return path.rpartition("/")[2].startswith("_")


def templates_of(chart: Chart) -> Iterator[tuple[str, bytes]]:
    """Yield the templates that Helm parses. Of a library, those are only the partials."""
    is_library = str(chart.metadata.get("type")).lower() == "library"
    for path, text in chart.files.items():
        if path.startswith("templates/") and (is_partial(path) or not is_library):
            yield path, text


def bodies_of(chart: Chart) -> list[bytes]:
    """Return the templates that may run without being called by a defined name."""
    return [text for path, text in templates_of(chart) if not (is_partial(path) and only_defines(text))]


def precedence(path: str) -> tuple[int, str]:
    """Of two files that define one name, the lower wins."""
    return path.count("/"), path


def namespace_of(charts: Iterable[Member]) -> Namespace:
    """Return the definition that wins for each name."""
    highest: dict[Chart, str] = {}
    for path, chart in sorted(charts, key=lambda member: precedence(member.path)):
        highest.setdefault(chart, path)
    files = [(place + path, text) for chart, place in highest.items() for path, text in templates_of(chart)]
    winners: Namespace = {}
    for _, text in sorted(files, key=lambda file: precedence(file[0]), reverse=True):
        for definition in definitions(text):
            if not definition.is_empty or definition.name not in winners:
                winners[definition.name] = definition
    return winners


def reached(texts: Iterable[bytes], namespace: Namespace, also: Iterable[bytes] = ()) -> Namespace:
    """Return the definitions that `texts` and the names in `also` seem to call, directly or through each other."""
    found: Namespace = {}
    seen = set(texts)
    names = {name for text in seen for name in calls(text)} | set(also)
    while True:
        while names:
            definition = namespace.get(names.pop())
            if definition and definition.name not in found:
                found[definition.name] = definition
                seen.add(definition.text)
                names |= calls(definition.text)
        if any(map(computes_names, seen)):
            parts = frozenset().union(*map(name_parts, seen))
            names = {name for name in namespace if name not in found and _can_be_spelled(name, parts, 3)}
        if not names:
            return found


def _can_be_spelled(name: bytes, parts: frozenset[bytes], most: int) -> bool:
    return name in parts or (
        most > 1
        and any(name[:cut] in parts and _can_be_spelled(name[cut:], parts, most - 1) for cut in range(1, len(name)))
    )


def borrowed(needed: Namespace, own: Namespace) -> dict[str, bytes]:
    """Return a file with the definitions that the piece lacks. In its top chart, they beat those of subcharts."""
    text = b"".join(needed[name].text for name in sorted(needed) if own.get(name) != needed[name])
    return {"templates/_from_the_umbrella.tpl": text} if text else {}


def overridden(present: Namespace, umbrella: Namespace) -> set[bytes]:
    """Return the names for which another definition wins in the umbrella than in the piece."""
    return {name for name, own in present.items() if own != umbrella[name] and not umbrella[name].is_empty}


def refusals(names: Iterable[bytes]) -> dict[str, bytes]:
    """Return a file that makes a call of these names fail. It wins over the file of `borrowed`."""
    advice = (
        b'Another chart of the umbrella overrides the template "%s", and split cannot follow this call of it. '
        b"Call it by a literal name, or turn split off."
    )
    text = b"".join(
        b"{{ define %s }}{{ fail %s }}{{ end }}\n" % (quote(name), quote(advice % name)) for name in sorted(names)
    )
    return {"templates/_elsewhere_in_the_umbrella.tpl": text} if text else {}
