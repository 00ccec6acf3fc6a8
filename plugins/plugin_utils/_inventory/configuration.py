"""Merges app_helm_options and app_releases with their layers. Nothing else reads those variables' values."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple

from ansible.module_utils.parsing.convert_bool import BOOLEANS_FALSE

from ...module_utils._base.errors import Failure
from ...module_utils._model.edit_keys import REPLACE, split_key
from ...module_utils._model.edits import Default, Edited, Setter, apply_edits
from ...module_utils._model.merge import KeyPath
from ...module_utils._model.origin import Origin
from .._compat import is_extra_var
from .option_checks import ENTRY_OPTIONS, SHARED_OPTIONS, problem_of
from .option_layers import OPTIONS, RELEASES, OptionLayer, described, layered_names, options_layer, releases_layer
from .release_names import refuse_doubtful_names
from .variables import Variables

Options = dict[str, Any]

_VERSION = "app_helm_chart_version"
_MAPS = ("values", "labels", "namespace_labels")  # the options that `inherit` merges key by key


class Claim(NamedTuple):
    value: Any  # not masked
    origin: Origin


class Setting(NamedTuple):
    """This is an option, or one key or entry of an option, with the layer that set it."""

    path: KeyPath  # such as ("version",), ("namespace_labels", "team") or ("needs", "0")
    value: Any  # not masked
    origin: Origin
    replaces: tuple[Claim, ...]  # highest first


class Configuration:
    """Holds one host's options and releases. Each part is templated and checked only when it is asked for."""

    def __init__(self, variables: Variables) -> None:
        self._variables = variables

    @property
    def is_stack(self) -> bool:
        variables = self._variables
        return variables.get(RELEASES) is not None or any(map(variables.get, layered_names(variables, RELEASES)))

    @cached_property
    def options(self) -> Options:
        """A layer's null gives the option back to the role."""
        merged, layers = self._merged_options, self._option_layers
        options = {}
        for option, value in merged.values.items():
            setter = merged.setters[option,]
            is_base = layers[int(setter.layer)].variable == OPTIONS
            if problem := problem_of(option, value, None if is_base else SHARED_OPTIONS):
                raise Failure(f"{described(self._origin(layers, setter))}: {problem}")
            if is_base or value is not None:
                options[option] = value
        return options

    @cached_property
    def releases(self) -> list[Options]:
        """Returns the entries in the order in which they were first written. Each has its `name`."""
        merged, layers = self._merged_releases, self._release_layers
        for key, entry in merged.values.items():
            for option, value in entry.items():
                setter = merged.setters[key, option]
                is_listed = bool(layers[int(setter.layer)].indexes)  # the module's messages name the entry of a list
                if problem := problem_of(option, value, None if is_listed else ENTRY_OPTIONS):
                    raise Failure(f"{described(self._origin(layers, setter))}: {problem}")
        releases = []
        for key, entry in merged.values.items():
            inherit = {"inherit": self._inherited(key)} if self._laid_over_defaults(key) else {}
            releases.append({**entry, **inherit, "name": entry.get("name") or key})
        return releases

    def releases_from_extra_vars(self) -> dict[str, list[str]]:
        """Returns the names of the releases that each layer from -e changes.

        A layer is left out if its very purpose may be to keep a release out of the run.
        """
        merged, found = self._merged_releases.values, {}
        for layer in self._release_layers:
            if layer.variable == RELEASES or not is_extra_var(layer.variable):
                continue
            if not any(map(_may_deselect, layer.content.values())):
                keys = (split_key(key)[0] for key in layer.content)
                found[layer.variable] = [str(merged.get(key, {}).get("name") or key) for key in keys]
        return found

    def place_of(self, option: str, index: int | None = None) -> str:
        """Says, for a message, who set the option for all releases, or for the release with this index."""
        if index is not None:
            key = list(self._merged_releases.values)[index]
            setter = self._merged_releases.setters.get((key, option))
            if setter is None:
                return self.place_of(option)
            if self._release_layers[int(setter.layer)].indexes:
                return f"{RELEASES}[{index}]"
            return described(self._origin(self._release_layers, setter))
        setter = self._merged_options.setters.get((option,))
        origin = setter and self._origin(self._option_layers, setter)
        return described(origin) if origin and origin.variable != OPTIONS else OPTIONS

    def settings(self, index: int | None = None) -> list[Setting]:
        """Returns what the variables set for the only release, or for the one with this index. `values` is left out."""
        shared = list(self._settings(self._merged_options, self._option_layers, ()))
        if index is None:
            return sorted(_over(shared, self._version_variable(), ()), key=_option_of)
        key = list(self._merged_releases.values)[index]
        own = self._settings(self._merged_releases, self._release_layers, (key,))
        return sorted(_over(list(own), shared, self._inherited(key)), key=_option_of)

    def layers_of_values(self, name: str | None) -> list[dict[str, Any]]:
        """Returns what each variable adds to the option `values` of the only release, or of the one with this name.

        The list is empty if only `app_helm_options` or only `app_releases` has values, or if releases share the name.
        """
        parts = _values_in((each.variable, each.content) for each in self._option_layers)
        if name is not None:
            if [each["name"] for each in self.releases].count(name) > 1:
                return []
            key = f"{name}{REPLACE}"
            replacing = (index for index, each in enumerate(self._release_layers) if key in each.content)
            layers = self._release_layers[max(replacing, default=0) :]
            own = _values_in((x.variable, x.content.get(name) or x.content.get(key) or {}) for x in layers)
            parts = [*parts, *own] if "values" in self._inherited(name) or not own else own
        if len(parts) < 2 and all(variable in (OPTIONS, RELEASES) for variable, _values in parts):
            return []
        return [{"name": variable, "values": values} for variable, values in parts]

    def _settings(self, merged: Edited, layers: Sequence[OptionLayer], start: KeyPath) -> Iterator[Setting]:
        for option, whole in _at(merged.values, start).items():
            if option in ("name", "values") or whole is None:
                continue
            for path, value in _parts(whole, (*start, option)):
                setter = merged.setters[path]
                origin = self._origin(layers, setter)
                lower = layers[: setter.layer] if isinstance(setter.layer, int) else ()
                claims = (Claim(_at(each.content, path), each.origin(path)) for each in reversed(lower))
                yield Setting(path[len(start) :], value, origin, tuple(x for x in claims if x.value is not None))

    def _version_variable(self) -> list[Setting]:
        version = self._variables.text(_VERSION)
        layer = OptionLayer(_VERSION, self._variables.raw.get(_VERSION), {})
        return [Setting(("version",), version, layer.origin(()), ())] if version else []

    def _origin(self, layers: Sequence[OptionLayer], setter: Setter) -> Origin:
        if isinstance(setter.layer, int):
            return layers[setter.layer].origin(setter.key)
        return self._origin(self._option_layers, self._merged_options.setters[setter.key])

    @cached_property
    def _option_layers(self) -> list[OptionLayer]:
        return [options_layer(name, self._variables) for name in layered_names(self._variables, OPTIONS)]

    @cached_property
    def _release_layers(self) -> list[OptionLayer]:
        names = (name for name in layered_names(self._variables, RELEASES) if self._variables.get(name) is not None)
        layers = [releases_layer(name, self._variables) for name in names]
        text = self._variables.text
        refuse_doubtful_names(layers, text("app_helm_release_name") or text("app_name"))
        return layers

    @cached_property
    def _merged_options(self) -> Edited:
        layers = self._option_layers
        return apply_edits(
            [each.content for each in layers],
            lambda setter: described(self._origin(layers, setter)),
            left_for_later=lambda path: path == ("values",),
        )

    @cached_property
    def _merged_releases(self) -> Edited:
        layers = self._release_layers
        return apply_edits(
            [each.content for each in layers],
            lambda setter: described(self._origin(layers, setter)),
            defaults=self._below_entry,
            left_for_later=lambda path: path[1:] == ("values",),
        )

    def _below_entry(self, path: KeyPath, _edited: object) -> dict[str, Default]:
        """An entry's `needs+` adds to the default of all releases, unless `inherit` will add that default anyway."""
        if len(path) != 1:
            return {}
        inherited = self._inherited(path[0])
        shared = (option for option in self.options if option not in inherited)
        return {option: Default(self.options[option], Setter(OPTIONS, (option,))) for option in shared}

    def _inherited(self, key: str) -> list[str]:
        """This is needed while the entries are merged, so the option `inherit` is merged on its own."""
        entries = (self.options, *(each.content.get(key) or {} for each in self._release_layers))
        parts = [{name: value for name, value in each.items() if name.startswith("inherit")} for each in entries]
        inherit = apply_edits(parts, lambda _setter: f'Release "{key}"').values.get("inherit") or []
        listed = inherit if isinstance(inherit, list) else str(inherit).split(",")
        return [*listed, *(option for option in self._laid_over_defaults(key) if option not in listed)]

    def _laid_over_defaults(self, key: str) -> list[str]:
        """Returns the maps that only layers give this release. What lies below those is the default of all releases."""
        is_over: dict[str, bool] = {}
        for layer in self._release_layers:
            if f"{key}{REPLACE}" in layer.content:
                is_over = {}
            entry = layer.content.get(key) or layer.content.get(f"{key}{REPLACE}") or {}
            for option in _MAPS:
                if f"{option}{REPLACE}" in entry:
                    is_over[option] = False
                elif entry.get(option) is not None:
                    is_over.setdefault(option, layer.variable != RELEASES)
                elif option in entry:
                    is_over.pop(option, None)
        return [option for option in _MAPS if is_over.get(option) and self.options.get(option)]


def configuration_values(variables: Variables) -> list[Options]:
    """Returns the options and then each entry. It never fails, since the deployment will say what is wrong.

    If the layers cannot be merged, it returns what each layer says, so that what they call secret is still masked.
    """
    configuration = Configuration(variables)
    with suppress(Failure):
        return [configuration.options, *configuration.releases]
    found: list[Any] = [{}]
    for name in layered_names(variables, OPTIONS, RELEASES):
        with suppress(Failure):
            value = variables.get(name)
            if name.startswith(OPTIONS):
                found.append(value)
            elif isinstance(value, (dict, list)):
                found += value.values() if isinstance(value, dict) else value
    return [{split_key(key)[0]: item for key, item in each.items()} for each in found if isinstance(each, dict)]


def _may_deselect(entry: Options) -> bool:
    is_disabled = str(entry.get("enabled")).strip().lower() in BOOLEANS_FALSE
    return is_disabled or any(split_key(option)[0] == "labels" for option in entry)


def _values_in(layers: Iterable[tuple[str, Options]]) -> list[tuple[str, Options]]:
    """Returns the option `values` of each variable, from the last one on that drops those below it."""
    parts: list[tuple[str, Options]] = []
    for variable, options in layers:
        for key in (each for each in ("values", f"values{REPLACE}") if each in options):
            if key != "values" or not isinstance(options[key], dict):
                parts = []
            if isinstance(options[key], dict):
                parts.append((variable, options[key]))
    return parts


def _over(own: list[Setting], shared: list[Setting], inherited: Sequence[str]) -> list[Setting]:
    """An entry's option replaces the shared option whole, unless it is inherited."""
    below, options = {each.path: each for each in shared}, set(map(_option_of, own))
    result = []
    for each in own:
        is_list_entry = each.path[-1].isdigit()
        lower = None if is_list_entry else below.pop(each.path, None)
        replaced = (Claim(lower.value, lower.origin), *lower.replaces) if lower else ()
        result.append(each._replace(replaces=(*each.replaces, *replaced)))
    staying = (each for each in below.values() if _option_of(each) not in options or _option_of(each) in inherited)
    return [*staying, *result]


def _option_of(setting: Setting) -> str:
    return setting.path[0]


def _parts(value: Any, path: KeyPath) -> Iterator[tuple[KeyPath, Any]]:
    """Yields each key of a map, however deep, and each whole entry of a list."""
    if isinstance(value, Mapping) and value:
        for key, item in value.items():
            yield from _parts(item, (*path, key))
    elif isinstance(value, list) and value:
        yield from (((*path, str(index)), item) for index, item in enumerate(value))
    else:
        yield path, value


def _at(value: Any, path: KeyPath) -> Any:
    for step in path:
        value = value.get(step) if isinstance(value, Mapping) else None
    return value
