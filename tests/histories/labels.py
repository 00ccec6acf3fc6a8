"""The labels that a step wants on its namespaces, and what a person does to them."""

from __future__ import annotations

from collections.abc import Mapping

from .history import TAG, Release, Step


def for_all(step: Step) -> dict[str, str]:
    return {"team": f"team-{step.values % 3}"}


def own(release: Release) -> dict[str, str]:
    return {f"has-{release.name}": "yes"}


def wanted(step: Step, release: Release) -> dict[str, str]:
    return {**for_all(step), **own(release)} if step.has("namespace_labels") else {}


def by_hand(step: Step) -> dict[str, str | None]:
    """The person overwrites or removes a label that the releases want, and adds another."""
    return {f"{TAG}team": "mine" if step.salt % 2 else None, f"{TAG}by-hand": "yes"}


def spelt(labels: Mapping[str, str]) -> dict[str, str]:
    return {TAG + name: value for name, value in labels.items()}
