"""Prints text beside Ansible's own output, without getting in the way of a program that reads that."""

from __future__ import annotations

from ansible import constants
from ansible.utils.display import Display

from ..module_utils._base.text import printable

_FOR_PEOPLE = ("default", "debug", "yaml")


def show_progress(text: str) -> None:
    """Unlike standard output, standard error is not held back in a pipe."""
    Display().display(printable(text), stderr=True)


def show_report(text: str) -> None:
    Display().display(printable(text), stderr=not is_for_people())


def is_for_people() -> bool:
    return str(constants.DEFAULT_STDOUT_CALLBACK).rpartition(".")[2] in _FOR_PEOPLE
