"""Works out which texts of a release are secret, by rendering it once more with stand-ins."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

from .._base.errors import Failure
from .._model.chart import Chart
from .._model.dependencies import subcharts_of
from .._model.fields import as_stored
from .._model.layers import Layer, Values
from .._model.manifest import Document, Object, name_of, objects_of
from .._model.merge import KeyPath, matches_key, merge, scalars
from .._model.record import Record
from .._model.release import ReleaseSpec
from .given import declared_secrets, given_secrets
from .in_objects import recorded_lines
from .secrecy import secret_leaves, secrets_in
from .secret_keys import SecretKeys
from .secrets import Secrets, declared_leaves
from .stand_ins import fragments, stand_in, twins, with_stand_ins
from .stored import NO_WORD, held_by_secrets, hidden_everywhere, secret_values

_Leaves = Mapping[KeyPath, Any]
_ALL_MASKED = "every value in its diff is masked"
_READABLE = ("apiVersion", "kind", "name", "image")  # a message about a failure is of little use without these


class ReleaseSecrets:
    def __init__(
        self,
        release: ReleaseSpec,
        records: Sequence[Record],
        rendered: list[Document],
        standing: list[Document],
        render: Callable[[Values], list[Document]],
        helm_major: Callable[[], int],
    ) -> None:
        """`rendered` is the new revision, if there is one. `standing` is the deployed one, if it is not replaced."""
        self._release, self._inputs, self._records = release, release.inputs, records
        self._rendered, self._standing, self._render_with, self._helm_major = rendered, standing, render, helm_major
        self.untraced: str | None = None  # what the user must know if the stand-ins did not render

    def twin(self, item: Object) -> Object | None:
        """Return what `item` of the new revision renders as with stand-ins, or None if there is no secret."""
        return None if self._twins is None else self._twins.get(id(item), (item, item))[1]

    @property
    def hide_all(self) -> bool:
        """An uninstall has no chart to render, so nothing tells where the declared secrets went."""
        declared = (SecretKeys.read(each.labels) for each in self._records)
        return not self._inputs and (self._release.policy.has_secret_keys or any(declared))

    @cached_property
    def for_diffs(self) -> Secrets:
        """This knows the stand-ins too, so that two texts which differ by a plain secret alone become the same."""
        known = {*self.known, *(self._stored_fragments if self._rendered else ())}
        plain = Secrets(known)
        spelt = (each for each in self._fragments if not plain.finds(each))
        return Secrets({*known, *map(stand_in, known), *spelt, *self.from_secrets}, names=self._names)

    @cached_property
    def from_secrets(self) -> set[str]:
        """These texts stand in the release's Secrets, and are hidden outside them too."""
        return hidden_everywhere(self._held, self._names)

    @cached_property
    def for_messages(self) -> Secrets:
        """The server may quote an object as it is to be, as it was, or as a rollback restores it."""
        found = {*self._held, *secrets_in(self._objects), *self._stored_fragments}
        if self._rendered:
            found |= self._fragments
        if self.hide_all or self.untraced == _ALL_MASKED:
            found.update(_long_texts(self._objects))
        return Secrets({*self.known, *found}, names=self._names)

    @cached_property
    def _names(self) -> list[str]:
        return [*self._release.key, *map(name_of, self._objects)]

    @cached_property
    def _held(self) -> set[str]:
        values = [each.payload.get("config") for each in self._records]
        values += self._inputs.values.readings if self._inputs else []
        return held_by_secrets(values, self._objects)

    @cached_property
    def _objects(self) -> list[Object]:
        stored = [each for record in self._records for each in (*record.manifest, *record.hooks)]
        return objects_of([*stored, *self._rendered])

    @cached_property
    def known(self) -> set[str]:
        old = (leaf for record in self._records for leaf in self._secrets_of(record).values())
        new = (*given_secrets(self._inputs.values).texts, *self._in_defaults[1].values()) if self._inputs else ()
        known = set(map(str, (*old, *new, *(self._inputs.secret_texts if self._inputs else ()))))
        lines = {line for record in self._records for line in recorded_lines(record)}
        plain = Secrets(known)
        return known | {line for line in lines if not plain.finds(line)}

    @cached_property
    def _fragments(self) -> set[str]:
        return {each for item, twin in (self._twins or {}).values() for each in fragments(as_stored(item), twin)}

    @cached_property
    def _twins(self) -> dict[int, tuple[Object, Object]] | None:
        """Objects are told apart by identity, since a hook may have no name."""
        other = self.stand_in_render
        if other is None:
            return None
        return {id(item): (item, twin) for item, twin in twins(self._rendered or self._standing, other)}

    @cached_property
    def stand_in_render(self) -> list[Document] | None:
        """This is None if no secret got a stand-in, and empty if the chart refuses the stand-ins."""
        if not ((self._rendered or self._standing) and self._inputs):
            return None
        defaults, by_key = self._in_defaults
        declared = {**by_key, **declared_secrets(self._inputs.values)}
        guessed = dict(each for reading in self._inputs.values.readings for each in secret_leaves(reading))
        if not (declared or guessed):
            return None
        values = merge([defaults, self._inputs.values.merged(self._helm_major())])
        other = self._render(with_stand_ins(values, {*declared, *guessed}))
        if other is None and guessed.keys() - declared.keys():  # a word such as tokenType may only look secret
            self.untraced = "values that merely look secret are masked only as they are commonly spelt"
            if not declared:
                return None
            other = self._render(with_stand_ins(values, declared))
        if other is None:
            self.untraced = _ALL_MASKED
        return other or []

    @cached_property
    def _in_defaults(self) -> tuple[dict[str, Any], _Leaves]:
        """Return the defaults that secret_keys names and no layer replaces, as a layer and by their paths."""
        if not (self._inputs and self._inputs.values.secret_keys):
            return {}, {}
        values = self._inputs.values
        named = _named(_all_defaults(self._inputs.chart), values.secret_keys)
        return named, declared_leaves(merge([named, values.readings[-1]]), values.secret_keys, ())

    def _secrets_of(self, record: Record) -> _Leaves:
        config, values = record.payload.get("config") or {}, self._inputs.values if self._inputs else Values()
        secret = {path: x for path, x in scalars(config) if x and x is not True and path in declared_secrets(values)}
        declared = declared_leaves(config, values.secret_keys, values.secret_texts)
        return {**secret, **declared, **secret_values(record)}

    @cached_property
    def _stored_fragments(self) -> set[str]:
        return {each for record in self._records for each in self._old_fragments(record)}

    def _old_fragments(self, record: Record) -> set[str]:
        """The stored chart lacks its subcharts, so the new one shows how a secret that has left was spelt."""
        config, secrets = record.payload.get("config") or {}, self._secrets_of(record)
        if not (secrets and self._inputs) or (self._rendered and config in self._inputs.values.readings):
            return set()
        pairs = twins(self._render(config) or [], self._render(with_stand_ins(config, secrets)) or [])
        plain = Secrets(map(str, secrets.values()))
        return {each for item, twin in pairs for each in fragments(as_stored(item), twin) if not plain.finds(each)}

    def _render(self, values: dict[str, Any]) -> list[Document] | None:
        with suppress(Failure):
            return self._render_with(Values((Layer.inline("values", values),)))
        return None


def _long_texts(objects: list[Object]) -> set[str]:
    """Where no render can trace the secrets, any of these may be a spelling of one."""
    texts = (leaf for path, leaf in scalars(objects) if isinstance(leaf, str) and path[-1] not in _READABLE)
    return {text for text in texts if len(text) >= NO_WORD}


def _all_defaults(chart: Chart) -> dict[str, Any]:
    below = {each.name: _all_defaults(each.chart) for each in subcharts_of(chart)}
    return merge([below, *chart.defaults.documents(4)])


def _named(value: dict[str, Any], patterns: tuple[str, ...], prefix: str = "") -> dict[str, Any]:
    """Return the part of `value` that the patterns name. A list is taken whole."""
    inner = {key: _named(x, patterns, f"{prefix}{key}.") for key, x in value.items() if isinstance(x, dict)}
    leaves = scalars({key: item for key, item in value.items() if key not in inner})
    named = {path[0] for path, _ in leaves if matches_key(patterns, prefix + ".".join(path))}
    return {**{key: value[key] for key in named}, **{key: item for key, item in inner.items() if item}}
