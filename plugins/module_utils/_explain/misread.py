"""Finds the values that would not reach the chart as they were written. A deployment refuses them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from .._base.errors import Failure
from .._helm.client import Helm
from .._model.chart import Chart
from .._model.layers import Values
from .._model.places import Place
from .._model.policy import FindingRule
from .._model.settings import Address, Int64
from .._model.written import printed
from .exponents import exponent_finding
from .finding import Finding, without_ignored
from .leaves import Leaf, winning_leaves
from .signs import failed_edits
from .writing import several_documents

_EXACT_INTEGERS = 2**53  # Helm holds the numbers of a file as float64
_REFERENCE = re.compile(r"\b(secret)?ref\+[a-z0-9_]+://")
_PASTED_KEY = re.compile(r"[\w./-]+:\xa0")
# Where the chart has no default, or an ambiguous one, the key's name has to tell what it holds.
_NAMES_VERSION = re.compile(r"(?i)(tag|version|revision)s?$")
_NAMES_TEXT = re.compile(r"(?i:password|^value)$|(^id|_id|[a-z]I[Dd])$")
_NAMES_AMOUNT = re.compile(r"(?i)(cpu|memory|storage|size|ratio|rate|factor|threshold|weight|percent|percentage)$")
_NAMES_SWITCH = re.compile(r"(?i:enabled?|^create)$|^(use|enable|disable)[A-Z_]")

_QUOTE = "Quote it."
_QUOTE_IN_INI = """In an INI inventory that takes two kinds of quotes, as in tag='"1.10"'."""
_NUMBER = "This is read as a number, which loses its spelling, as 1.10 becomes 1.1 and 0644 becomes 420."
_BOOLEAN = "This word is read as a boolean, so the chart would get true or false where it takes a string."
_ROUNDED = "Helm rounds an integer beyond 2^53."
_NO_BREAK_SPACE = "A no-break space follows the colon of a key below, so this map is read as a string. Type a space."
_UNRESOLVED = "This is a reference for helmfile or vals, which Helm would deploy as text. Use a lookup, or a SOPS file."


def refuse_misread_values(chart: Chart, values: Values, ignored: Sequence[FindingRule], helm: Helm) -> None:
    """Starts no process, unless the two Helms read the values differently."""
    findings = misread_values(chart, values)
    if len(values.readings) > 1 and helm.major == 3:
        findings += (each for layer in values.layers for each in several_documents(layer.as_written, 3))
    _refuse(findings, ignored)


def refuse_exponents(leaves: Iterable[Leaf], chart: Chart, ignored: Sequence[FindingRule]) -> None:
    """Where the chart takes a number, 1e+06 may do for it. Where it takes a string, the value has changed."""
    defaults = Place.root(chart, Values(), 4)
    _refuse((exponent_finding(leaf) for leaf in leaves if _takes_text(leaf, defaults)), ignored)


def _refuse(findings: Iterable[Finding], ignored: Sequence[FindingRule]) -> None:
    if found := without_ignored(findings, ignored):
        key = f", key: {found[0].key!r}" if found[0].key else ""
        advice = f"Correct them. If one is meant, waive it as by ignore_findings: [{{kind: {found[0].kind}{key}}}]."
        raise Failure(
            "\n".join(["These values would not reach the chart as they were written:", *map(str, found), advice])
        )


def misread_values(chart: Chart, values: Values) -> list[Finding]:
    defaults = Place.root(chart, Values(), 4)
    findings = (_judged(leaf, defaults) for leaf in winning_leaves(values))
    return [*(each for each in findings if each), *failed_edits(values, defaults)]


def _judged(leaf: Leaf, defaults: Place) -> Finding | None:
    """The chart's defaults are read only for a value that has changed."""
    value = leaf.value
    if isinstance(value, str) and "ref+" in value and _REFERENCE.search(value):
        return leaf.finding("unresolved_reference", _UNRESOLVED)
    if (
        isinstance(value, str)
        and _PASTED_KEY.match(value)
        and any(isinstance(x, dict) for x in _defaults_at(defaults, leaf.address))
    ):
        return leaf.finding("map_replaced", _NO_BREAK_SPACE)
    if _is_rounded(leaf):
        # A copy of the chart's own default fares no worse than that.
        return None if value in _defaults_at(defaults, leaf.address) else _to_quote(leaf, "number_spelling", _ROUNDED)
    written = leaf.written or (repr(value) if isinstance(value, float) else None)
    if written is None or (not isinstance(value, str) and written.lower() == printed(value)):
        return None
    if not isinstance(value, bool):
        return _to_quote(leaf, "number_spelling", _NUMBER) if _spelling_matters(leaf, written, defaults) else None
    return _to_quote(leaf, "boolean_spelling", _BOOLEAN) if _word_matters(leaf, defaults) else None


def _is_rounded(leaf: Leaf) -> bool:
    """An integer of more than 64 bits is a float already."""
    if isinstance(leaf.value, float):
        return abs(leaf.value) > _EXACT_INTEGERS and (leaf.written or "").lstrip("+-").isdigit()
    return isinstance(leaf.value, int) and not isinstance(leaf.value, Int64) and abs(leaf.value) > _EXACT_INTEGERS


def _spelling_matters(leaf: Leaf, written: str, defaults: Place) -> bool:
    """The spelling does not matter for an amount such as 0.50, nor where a number is expected."""
    names = [leaf.names[-1], *([leaf.source.name] if leaf.source else [])]
    is_version = re.fullmatch(r"\d+\.\d*[1-9]0+", written) and any(map(_NAMES_VERSION.search, names))
    is_decimal = re.fullmatch(r"[-+]?(\d*\.\d*|[1-9][\d_]*)([eE][-+]?\d+)?", written)
    if is_decimal and any(map(_NAMES_AMOUNT.search, names)):
        # Only a source that is known to feed this very key makes a version of it, as in tag: "{{ versions.storage }}".
        return bool(is_version and leaf.source and leaf.source.key)
    if is_version:
        return True  # 1.10 is not version 1.1, whatever the default
    return _takes_text(leaf, defaults) or (":" in written and not _defaults_at(defaults, leaf.address))


def _takes_text(leaf: Leaf, defaults: Place) -> bool:
    """Says whether the chart expects a string where the leaf is a number."""
    if found := _defaults_at(defaults, leaf.address):
        return all(isinstance(each, str) for each in found)
    names = [leaf.names[-1], *([leaf.source.name] if leaf.source else [])]
    return any(_NAMES_VERSION.search(name) or _NAMES_TEXT.search(name) for name in names)


def _word_matters(leaf: Leaf, defaults: Place) -> bool:
    """Some charts give a switch a default such as "-" or "auto", for a third state."""
    name = leaf.names[-1]
    if _NAMES_SWITCH.search(name):
        return False
    if name == "value" and any("env" in each.lower() for each in leaf.names):
        return True
    found = _defaults_at(defaults, leaf.address)
    return bool(found) and all(isinstance(x, str) and x.lower() not in ("true", "false", "-", "auto") for x in found)


def _to_quote(leaf: Leaf, kind: str, cause: str) -> Finding:
    maybe_ini = leaf.source and leaf.source.line and not leaf.source.file.endswith((".yml", ".yaml", ".json"))
    return leaf.finding(kind, f"{cause} {_QUOTE} {_QUOTE_IN_INI}" if maybe_ini else f"{cause} {_QUOTE}")


def _defaults_at(root: Place, address: Address) -> list[Any]:
    """Returns the default that counts, without nulls. A list's items and a global of subcharts may have several."""
    found = _under(root, address)
    if found or "global" not in address:
        return found
    start = address.index("global")
    return [each for place in root.at(address[:start]).family for each in _under(place, address[start:])]


def _under(place: Place, address: Address) -> list[Any]:
    depth = next((index for index, step in enumerate(address) if isinstance(step, int)), len(address))
    assignments = place.at(address[: depth - 1]).assignments.get(str(address[depth - 1]), ())
    candidates = (list(_inside(each.value, address[depth:])) for each in assignments)
    return next(filter(None, candidates), [])


def _inside(value: Any, address: Address) -> Iterator[Any]:
    """The user's list replaces the chart's, so any item of that is an example."""
    if not address:
        yield from () if value is None else (value,)
    elif isinstance(address[0], int) and isinstance(value, list):
        for item in value:
            yield from _inside(item, address[1:])
    elif isinstance(value, dict):
        yield from _inside(value.get(address[0]), address[1:])
