"""Finds what differs between hosts, and lays it out as one table."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from ...module_utils._base.text import shortened, table
from ...module_utils._secrets.secrecy import MASK

RELEASE, CHART, OPTION, VALUE = KINDS = ("release", "chart", "option", "value")
_ALL = "(all)"
_WIDTH = 50


class Cell(NamedTuple):
    kind: str
    key: str
    value: Any  # masked
    layer: str
    digest: str  # of the real value; it is never shown


Hosts = Mapping[str, Mapping[str, Sequence[Cell]]]  # by host and release; a release's first cell says if it is deployed


class Difference(NamedTuple):
    release: str
    kind: str
    key: str
    cells: Mapping[str, Cell | None]  # by host, for those that deploy the release

    def as_result(self) -> dict[str, Any]:
        numbers = _numbers(self.cells)
        hosts = {
            host: cell and {"value": cell.value, "layer": cell.layer, "variant": numbers[cell.digest]}
            for host, cell in self.cells.items()
        }
        return {"release": self.release, "kind": self.kind, "key": self.key, "hosts": hosts}


def differences(hosts: Hosts) -> list[Difference]:
    names = dict.fromkeys(name for releases in hosts.values() for name in releases)
    found = {name: list(_of_release(name, hosts)) for name in names}
    if len(found) <= 1:
        return [each for own in found.values() for each in own]
    # Globals and shared options would be repeated for each release.
    compared = [own for name, own in found.items() if len(_deploying(name, hosts)) > 1]
    shared = [x for x in compared[0] if all(x[1:] in (y[1:] for y in own) for own in compared)] if compared[1:] else []
    rest = (each for own in found.values() for each in own if each[1:] not in (x[1:] for x in shared))
    return [*(each._replace(release=_ALL) for each in shared), *rest]


def _deploying(name: str, hosts: Hosts) -> dict[str, Sequence[Cell]]:
    return {host: releases[name] for host, releases in hosts.items() if name in releases and releases[name][0].value}


def _of_release(name: str, hosts: Hosts) -> Iterator[Difference]:
    deploying = _deploying(name, hosts)
    if deploying and len(deploying) < len(hosts):
        yield Difference(
            name, RELEASE, "", {host: own[name][0] if name in own else None for host, own in hosts.items()}
        )
    cells = {host: {cell[:2]: cell for cell in own[1:]} for host, own in deploying.items()}
    for kind, key in sorted({place for own in cells.values() for place in own}, key=_order):
        row = {host: own.get((kind, key)) for host, own in cells.items()}
        if len({cell and cell.digest for cell in row.values()}) > 1:
            yield Difference(name, kind, key, row)


def _order(place: tuple[str, str]) -> tuple[int, str]:
    return KINDS.index(place[0]), re.sub(r"\d+", lambda number: number[0].zfill(9), place[1])


def lay_out(hosts: Sequence[str], found: Sequence[Difference]) -> str:
    if not found:
        return f"Nothing differs between {', '.join(hosts)}.\n"
    rows = [("RELEASE", "WHAT", *hosts), *((x.release, f"{x.kind} {x.key}", *_texts(x, hosts)) for x in found)]
    return "".join(f"{line}\n" for line in table(rows))


def _texts(difference: Difference, hosts: Sequence[str]) -> Iterator[str]:
    """A number tells the values apart that read alike, because they are masked or cut."""
    cells, numbers = difference.cells, _numbers(difference.cells)
    texts = {cell.digest: _text(cell) for cell in cells.values() if cell}
    for host in hosts:
        if host not in cells:
            yield ""
        elif cell := cells[host]:
            text = _text(cell)
            is_vague = MASK in text or any(text == other and key != cell.digest for key, other in texts.items())
            number = f" #{numbers[cell.digest]}" if is_vague else ""
            yield f"{text}{number} ({cell.layer})" if cell.layer else f"{text}{number}"
        else:
            yield "not listed" if difference.kind == RELEASE else "not set"


def _numbers(cells: Mapping[str, Cell | None]) -> dict[str, int]:
    digests = dict.fromkeys(cell.digest for cell in cells.values() if cell)
    return {digest: number for number, digest in enumerate(digests, 1)}


def _text(cell: Cell) -> str:
    if cell.kind == RELEASE:
        return "deployed" if cell.value else "not deployed"
    text = cell.value if cell.kind == CHART or cell.value == MASK else json.dumps(cell.value, ensure_ascii=False)
    return shortened(text, _WIDTH)
