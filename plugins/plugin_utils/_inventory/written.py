"""Tells a module how the numbers and booleans among a task's values were written. Only the chart can judge them."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple

from ...module_utils._ansible.controller import notes_in, with_notes
from ...module_utils._base.errors import Failure
from ...module_utils._base.yaml.reader import MAX_DEPTH
from ...module_utils._model.edit_keys import split_key
from ...module_utils._model.merge import KeyPath
from ...module_utils._model.written import FIRST_EXPONENT, GENERATED_FILE, INLINE_VALUES, SETTINGS, Spelling
from .._compat import task_source
from .includes import template_sources
from .layers import layer_names
from .option_layers import OPTIONS, RELEASES, layered_names
from .references import References
from .source_texts import SourceTexts, Word
from .variables import Variables
from .vault import NOT_WRITTEN

Options = Mapping[str, Any]

_LAYER_OF_OPTION = {
    **dict.fromkeys(("values", "release_values"), INLINE_VALUES),
    **dict.fromkeys(("set_values", "extra_args", "helm_extra_install_options"), SETTINGS),
}


class _Scalar(NamedTuple):
    """This is a number or a boolean that an untemplated value holds, or takes from a variable."""

    key: KeyPath  # where it stands in that value, without the indexes of lists
    words: Callable[[], list[Word]]
    release: str | None = None  # the name that stands beside the option which holds it


class WrittenValues:
    def __init__(self, task: Any, variables: Variables, loader: Any, noted: Sequence[Sequence[Any]] = ()) -> None:
        """`noted` are the spellings of the files that the task reads, from `of_layers` and `of_template`."""
        self._task, self._variables, self._texts = task, variables, SourceTexts(loader, variables.raw)
        self._source, self._noted = task_source(task) or {}, noted
        self._by_variable: dict[str, list[_Scalar]] = {}

    def for_task(self, options: Options) -> dict[str, Any]:
        """Return the options, with a note of the spellings for the release or for each entry."""
        if isinstance(options.get("releases"), list):
            return {**options, "releases": [self._for_entry(each, options) for each in options["releases"]]}
        if options.get("umbrella_files"):
            return dict(self._for_entry(options, {}))
        return self._with_spellings(options, {}, self._generated)

    def of_layers(self) -> list[Spelling]:
        """Return the spellings among the layers of an override_file task."""
        scalars = (x for x in self._of_task if "layers" in x.key[:2])
        return [each for x in scalars for each in _spellings(x, GENERATED_FILE, x.key[x.key.index("layers") + 1 :])]

    def _for_entry(self, entry: Any, stack: Options) -> Any:
        """The module names what is wrong with an entry that is no map."""
        defaults = stack.get("defaults") or {}
        if not isinstance(entry, Mapping) or not isinstance(defaults, Mapping):
            return entry
        name = entry.get("name") or entry.get("release_name")
        section = [each._replace(key=each.key[1:]) for each in self._generated if each.key[:1] == (name,)]
        shared = [each for each in self._generated if each.key[:1] in ((), ("global",))]
        whole = [] if {**defaults, **entry}.get("umbrella_files") else self._generated
        return self._with_spellings(entry, defaults, [*section, *shared, *whole])

    def _with_spellings(self, options: Options, defaults: Options, generated: list[Spelling]) -> dict[str, Any]:
        name = options.get("name") or options.get("release_name")
        own = [spelling for release, spelling in self._in_options if release in (None, name)]
        for path, file in notes_in(options).get("sent_files", {}).items():
            if path.endswith(".j2"):
                own += self.of_template(path, file["content"])
        # A number that no value uses may be a secret, which has no business on the target.
        used = json.dumps([options, defaults], default=str, skipkeys=True) if own else ""
        spellings = dict.fromkeys([*generated, *(each for each in own if each.read.lower() in used.lower())])
        return with_notes(options, spellings=[each._asdict() for each in spellings])

    @cached_property
    def _generated(self) -> list[Spelling]:
        spellings = []
        for name in layer_names(self._variables):
            found = [each for x in self._of_variable(name) for each in _spellings(x, GENERATED_FILE, x.key)]
            used = json.dumps(self._rendered(name)).lower() if found else ""
            spellings += [each for each in found if each.read.lower() in used]
        noted = (Spelling(*each) for each in self._noted)
        return [
            *spellings,
            *(each._replace(key=tuple(each.key), literal_lines=tuple(each.literal_lines)) for each in noted),
        ]

    @cached_property
    def _in_options(self) -> list[tuple[str | None, Spelling]]:
        names = (*layered_names(self._variables, OPTIONS), "helm_extra_install_options")
        of_role = [x._replace(key=(name, *x.key)) for name in names for x in self._of_variable(name)]
        of_role += self._in_releases()
        found: list[tuple[str | None, Spelling]] = []
        for scalar in (*self._of_task, *self._scalars(self._task.module_defaults, ("module_defaults",)), *of_role):
            option = next((step for step in scalar.key if _layer_of(step)), None)
            if option and (layer := _layer_of(option)):
                key = scalar.key[scalar.key.index(option) + 1 :] if layer == INLINE_VALUES else ()
                found += [(scalar.release, each) for each in _spellings(scalar, layer, key)]
        return found

    def _in_releases(self) -> Iterator[_Scalar]:
        """In a map of releases, the first step of a key is the release's name."""
        for name in layered_names(self._variables, RELEASES):
            for each in self._of_variable(name):
                entries = self._rendered(name)
                if isinstance(entries, dict) and each.key and each.key[0] in entries:
                    yield each._replace(key=(name, *each.key[1:]), release=split_key(each.key[0])[0])
                else:
                    yield each._replace(key=(name, *each.key))

    @cached_property
    def _of_task(self) -> list[_Scalar]:
        """The task's own variables and its loop count where its options use them."""
        options = {key: raw for key, raw in self._source.items() if key != "vars" and not _is_loop(key)}
        return self._scalars(options, ())

    def of_template(self, path: str, content: str) -> list[Spelling]:
        """Return the spellings that were lost on their way into `content`, which the template rendered."""
        texts = template_sources(Path(path), self._variables, self._texts.text).texts
        scalars = [each for text in texts for each in self._referenced(References(text))]
        # What a template prints as it was written, the module can judge by itself.
        lost = [each for x in scalars for each in _spellings(x, path, ()) if each.written != each.read]
        lost = [each for each in lost if each.read.lower() in content.lower()]
        rendered = {line.strip() for line in content.splitlines()}
        literal = sorted(rendered.intersection(line.strip() for text in texts for line in text.splitlines()))
        return [each._replace(literal_lines=tuple(filter(each.stands_in, literal))) for each in lost]

    def _of_variable(self, name: str) -> list[_Scalar]:
        if name not in self._by_variable:
            self._by_variable[name] = []  # a variable may mention itself
            raw = self._variables.raw
            loop = next((key for key in self._source if _is_loop(key)), None)
            if loop and name == raw.get("ansible_loop_var"):
                self._by_variable[name] = self._scalars(self._source[loop], (loop,))
            elif name in raw and name not in NOT_WRITTEN:
                self._by_variable[name] = self._scalars(raw[name], (self._names[name],))
        return self._by_variable[name]

    @cached_property
    def _names(self) -> dict[str, Any]:
        """Ansible's own object for a name knows its file."""
        return {name: name for name in self._variables.raw}

    def _scalars(self, raw: Any, keys: tuple[Any, ...], depth: int = 0) -> list[_Scalar]:
        """`keys` are those under which `raw` was written."""
        if isinstance(raw, (int, float)):
            return [_Scalar((), partial(self._texts.words_of, raw, keys))]
        if isinstance(raw, str):
            return list(self._referenced(References(raw))) if "{{" in raw else []
        if depth > MAX_DEPTH:
            return []
        if isinstance(raw, (list, tuple)):
            return [each for item in raw for each in self._scalars(item, keys, depth + 1)]
        found = []
        if isinstance(raw, Mapping):
            for key, item in raw.items():
                for each in self._scalars(item, (*keys, key), depth + 1):
                    release = _literal(raw.get("name")) if _layer_of(str(key)) else each.release
                    found.append(_Scalar((str(key), *each.key), each.words, release))
        return found

    def _referenced(self, references: References) -> Iterator[_Scalar]:
        for name, *steps in sorted(references.variables):
            inside = (each for each in self._of_variable(name) if each.key[: len(steps)] == tuple(steps))
            yield from (each._replace(key=each.key[len(steps) :]) for each in inside)
        for path in references.parsed_files(self._rendered):
            places = (folder / below / path for folder in self._variables.search_folders for below in ("files", ""))
            file = next((str(each) for each in places if os.path.isfile(each)), "")
            yield from (_Scalar(word.path, [word].copy) for word in self._texts.words_in(file))

    def _rendered(self, name: str) -> Any:
        try:
            return self._variables.get(name)
        except Failure:  # then it is in no value
            return None


def _layer_of(option: str) -> str | None:
    return _LAYER_OF_OPTION.get(split_key(option)[0])


def _spellings(scalar: _Scalar, layer: str, key: KeyPath) -> Iterable[Spelling]:
    words = filter(_matters, scalar.words())
    return (Spelling(layer, key, word.read, word.written, word.path[-1], word.file, word.line) for word in words)


def _matters(word: Word) -> bool:
    """A float is told in any case, since the module cannot know that a 1.1 was not written 1.10."""
    if word.read.lstrip("-").isdigit():
        return word.written != word.read or abs(int(word.read)) >= FIRST_EXPONENT
    return word.written.lower() not in ("true", "false")


def _is_loop(keyword: str) -> bool:
    return keyword == "loop" or keyword.startswith("with_")


def _literal(name: Any) -> str | None:
    return "".join(name) if isinstance(name, str) and "{" not in name else None
