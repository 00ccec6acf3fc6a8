"""Traces the violations of values.schema.json in Helm's own message to the layers that caused them."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from .._base.text import unquoted_lines
from .._base.yaml.reader import mark_of
from .._model.chart import Chart
from .._model.layers import Values
from .._model.merge import KeyPath
from .._model.places import Assignment, Place
from .._secrets.given import given_secrets
from .._secrets.secrecy import MASK
from .finding import Finding

HEADING = "values don't meet the specifications of the schema(s) in the following chart(s):"

_CHART = re.compile(r"([\w.-]+):")
_NEW_WORDING = re.compile(r"( *)- at '(.*?)': (.*)")  # since Helm 3.18.5
_OLD_WORDING = re.compile(r"()- (.+?): (.*)")
_NAMED_KEYS = re.compile(
    r"additional propert(?:y|ies) ('.*') not allowed|missing propert(?:y|ies) ('.*')"
    r"|Additional property (.*) is not allowed|(.*) is required"
)
# The new wording quotes the value, or gives a number that it found.
_QUOTED_VALUE = re.compile(r"^'.*'(?= does not match pattern| is not valid )|(?<=imum: got )[^ ]+(?=,)")
_FORMAT_DETAIL = re.compile(r"(?<= is not valid )([\w'-]+):.*")


def schema_findings(helm_message: str, chart: Chart, values: Values, helm_major: int) -> list[Finding]:
    """Empty if the message is about something else."""
    if HEADING not in helm_message:
        return []
    charts = defaultdict(list)
    for place in Place.root(chart, values, helm_major).family:
        charts[place.path[-1] if place.path else chart.name].append(place)
    findings = []
    for name, pointer, problem in _violations(unquoted_lines(helm_message.partition(HEADING)[2])):
        hint = given_secrets(values).mask_text(_FORMAT_DETAIL.sub(r"\1", _QUOTED_VALUE.sub(MASK, problem)))
        if pointer is None:
            hint = (
                f'The schema of chart "{name}" cannot be read: {hint}. If it refers to a URL that is out of reach, '
                "deploy from a newly built bundle. Otherwise correct the schema, or set skip_schema_validation: true."
            )
        else:
            hint = f'The schema of chart "{name}" says: {hint}. Correct the value.'
        for steps in _culprits(pointer or (), problem):
            traces = [(*_trace(place, steps), place.folder) for place in charts[name]]
            # Charts of one name may be several; Helm does not say which it means.
            traces.sort(key=lambda trace: not (trace[1] and trace[1].by_user))
            path, assignment, folder = traces[0] if traces else (steps, None, name)
            layer, line = (assignment.layer, assignment.line) if assignment else (f"{folder}/values.yaml", None)
            if source := values.edited.get(path):
                layer, line = source.name, source.line
            findings.append(Finding("schema_violation", ".".join(path), layer, line, hint))
    return sorted(set(findings), key=lambda finding: (finding.key, finding.hint))


def _violations(text: str) -> Iterator[tuple[str, KeyPath | None, str]]:
    name = ""
    lines = text.splitlines()
    for previous, line in zip(["", *lines], lines):
        if found := _CHART.fullmatch(line):
            name = found[1]
        elif found := _NEW_WORDING.fullmatch(line):
            if not found[3].endswith(("validation failed", "'allOf' failed")):  # the lines below it say why
                steps = (step.replace("~1", "/").replace("~0", "~") for step in found[2].split("/")[1:])
                yield name, tuple(steps), found[3]
        elif found := _OLD_WORDING.fullmatch(line):
            yield name, () if found[2] == "(root)" else tuple(found[2].split(".")), found[3]
        elif previous == f"{name}:":  # the schema itself is broken
            yield name, None, line


def _culprits(pointer: KeyPath, problem: str) -> list[KeyPath]:
    """A key too many, or one too few, is reported at the map that holds it."""
    found = _NAMED_KEYS.fullmatch(problem)
    if not found:
        return [pointer]
    keys = re.findall("'(.*?)'", found[1] or found[2] or "") or [found[3] or found[4]]
    return [(*pointer, key) for key in keys]


def _trace(place: Place, steps: KeyPath) -> tuple[KeyPath, Assignment | None]:
    """Returns the whole path, and the highest assignment on the deepest key of it that anybody sets."""
    path, assignment = (*place.path, *steps), None
    while steps:
        # The old wording joins keys with dots, also keys that have dots in them.
        size = next((size for size in range(1, len(steps) + 1) if ".".join(steps[:size]) in place.assignments), 0)
        if not size:
            break
        key, steps = ".".join(steps[:size]), steps[size:]
        assignment = place.assignments[key][0]
        if not isinstance(assignment.value, dict):
            return path, _within_list(assignment, steps)
        place = place.child(key)
    return path, assignment


def _within_list(assignment: Assignment, steps: KeyPath) -> Assignment:
    value: Any = assignment.value
    for step in steps:
        if isinstance(value, list) and step.isdecimal() and int(step) < len(value):
            value = value[int(step)]
        elif mark := mark_of(value, step):
            assignment, value = assignment._replace(mark=mark), value[step]
    return assignment
