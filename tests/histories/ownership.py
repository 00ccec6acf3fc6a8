"""The tester's own account of which environment owns which release. It reads no label of the collection's."""

from __future__ import annotations

from dataclasses import replace

from .history import UNDO, Step, whole
from .state import State


class Ownership:
    def __init__(self) -> None:
        # After a failed run it is open whether a release has changed hands, so it can have several.
        self._owners: dict[str, set[str]] = {}
        # These are releases that nothing has touched since a good run of their stack, with that run's namespaces.
        self._certain: dict[str, set[str]] = {}
        self._ever: dict[str, set[str]] = {}  # These stacks have listed the release at some time.
        self._listing: dict[str, set[str]] = {}  # These did so at a good run, and have not dropped it since.

    def may_prune(self, step: Step) -> set[str]:
        if not step.has("prune") or step.has("only"):
            return set()
        owned = {key for key, owners in self._owners.items() if step.stack in owners} - step.listed
        return {key for key in owned if self._listing[key] <= {step.stack}}

    def must_prune(self, step: Step) -> set[str]:
        own = {key for key, owners in self._owners.items() if step.stack in owners}
        if not own & step.keys and {key.split("/")[0] for key in own} != {each.namespace for each in step.releases}:
            return set()  # Nothing tells this run from the first one of another environment.
        if step.has("only_subcharts") and any(release.split for release in step.releases):
            return set()  # A run that leaves out subcharts prunes nothing.
        if step.has("enabled"):
            return set()  # It is open whether the namespace of a release that is left out counts as the stack's.
        unshared = (key for key in self.may_prune(step) if self._ever[key] == {step.stack})
        return {key for key in unshared if key in self._certain and not self._moved(key, step)}

    def record(self, step: Step, succeeded: bool, after: State) -> None:
        if "check" in step.options:
            return
        if step.action == UNDO:  # it says nothing of what the stack lists
            step = replace(step, stack="")
        for key in list(self._certain):
            unsure = self._moved(key, step) or step.keys != step.listed
            if key in step.keys or (step.stack in self._owners[key] and unsure):
                del self._certain[key]
        for key in set(self._listing) - step.listed:
            self._listing[key].discard(step.stack)
        for key in step.keys if step.action == "deploy" else ():
            self._ever.setdefault(key, set()).update(filter(None, [step.stack]))
            listing = self._listing.get(key, set())
            self._listing[key] = (listing | {step.stack} if succeeded else listing) if step.stack else set()
            earlier = set() if succeeded else self._owners.get(key, set())
            self._owners[key] = earlier | ({step.stack} if step.stack else set())
            if succeeded and step.stack and step.keys == step.listed:
                self._certain[key] = {release.namespace for release in step.releases}
        for key in set(self._owners) - set(map(whole, after.releases)):
            del self._owners[key], self._ever[key], self._listing[key]
            self._certain.pop(key, None)

    def _moved(self, key: str, step: Step) -> bool:
        """A stack that both leaves a namespace and enters another cannot be told from a second environment."""
        then, now = self._certain[key], {release.namespace for release in step.releases}
        return bool(then - now and now - then)
