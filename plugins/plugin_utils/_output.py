"""Prints text beside Ansible's own output, without getting in the way of a program that reads that."""

from __future__ import annotations

import re

from ansible import constants
from ansible.utils.display import Display

_FOR_PEOPLE = ("default", "debug", "yaml")
# These would steer a terminal, or reorder what a reviewer sees.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


def show_progress(text: str) -> None:
    """Unlike standard output, standard error is not held back in a pipe."""
    Display().display(printable(text), stderr=True)


def show_report(text: str) -> None:
    callback = str(constants.DEFAULT_STDOUT_CALLBACK).rpartition(".")[2]
    Display().display(printable(text), stderr=callback not in _FOR_PEOPLE)
