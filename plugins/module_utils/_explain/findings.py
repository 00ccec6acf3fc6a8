"""The mistakes in the user's values that Helm accepts. Nothing here starts a process."""

from __future__ import annotations

from collections.abc import Iterator

from .._model.chart import Chart
from .._model.layers import Values
from .._model.places import Assignment, Place
from .finding import OVERRULED, Finding
from .leaves import winning_leaves
from .misread import misread_values
from .overriding import SPELLING_HINT, overriding_mistakes
from .stack import lost_values
from .unknown import unknown_key
from .vocabulary import KnownKeys, Vocabulary
from .writing import idle_signs, key_mistakes, several_documents


def find_mistakes(chart: Chart, values: Values, helm_major: int) -> list[Finding]:
    """Returns the findings in the order of layers and lines."""
    written = [layer.as_written for layer in values.layers]
    findings = [x for layer in written for x in (*several_documents(layer, helm_major), *key_mistakes(layer))]
    findings += (each for layer in written for each in idle_signs(layer))
    findings += _against_chart(Vocabulary(Place.root(chart, values, helm_major), KnownKeys(chart, values)))
    findings += lost_values(values)
    findings += _untraced_versions(values)
    # A finding from `misread_values` also names the place in the inventory.
    misread = misread_values(chart, values)
    named = {each[:2] for each in misread}
    findings = [*misread, *(each for each in findings if each[:2] not in named)]
    order = {layer.name: index for index, layer in enumerate(values.layers)}
    findings.sort(key=lambda each: (order.get(each.layer, len(order)), each.line or 0))
    return list(dict.fromkeys(each.traced(values) for each in findings))


def _untraced_versions(values: Values) -> Iterator[Finding]:
    """If Ansible read a 1.1 and its source was not found, as for a fact, it may have been written 1.10."""
    for leaf in winning_leaves(values):
        if isinstance(leaf.value, float) and not leaf.written and leaf.names[-1].lower().endswith(("tag", "version")):
            yield leaf.finding("number_spelling", SPELLING_HINT)


def _under_parents_global(key: str, winner: Assignment, own: Assignment) -> Iterator[Finding]:
    if winner.descent and winner.value not in (None, own.value) and not isinstance(winner.value, dict):
        hint = "The parent chart's global has this key too, and Helm lets that win. Set it under the top-level global."
        yield Finding(OVERRULED, key, own.layer, own.line, hint)


def _against_chart(here: Vocabulary) -> Iterator[Finding]:
    for key, assignments in here.place.assignments.items():
        written = [assignment for assignment in assignments if assignment.by_user and not assignment.descent]
        if not written:
            continue
        yield from _under_parents_global(".".join((*here.place.path, key)), assignments[0], written[0])
        known = here.knows(key)
        if not known and (unknown := unknown_key(here, key, written)):
            yield from unknown
            continue
        if len(assignments) > 1 or not isinstance(
            assignments[0].value, str
        ):  # a text that overrides nothing is never wrong
            # A null may also aim at the defaults of a subchart, which come in further down.
            reaches_down = known and (key in here.place.subcharts or "global" in here.place.path)
            yield from overriding_mistakes((*here.place.path, key), assignments, reaches_down)
            if any(isinstance(assignment.value, dict) for assignment in written):
                yield from _against_chart(here.child(key))
