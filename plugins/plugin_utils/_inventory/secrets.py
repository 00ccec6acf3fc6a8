"""Finds the secrets that a task may use, by whichever way they reach its values."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import yaml
from ansible.module_utils.common.validation import check_type_list

from ...module_utils._base.errors import Failure
from ...module_utils._base.search import Search
from ...module_utils._base.yaml.reader import read_stream
from ...module_utils._model.merge import scalars
from ...module_utils._secrets.secrecy import is_long_number, secrets_in
from ...module_utils._secrets.secrets import Secrets
from .._compat import task_source, untemplated_hostvars
from .._private_urls import with_private_urls
from .configuration import configuration_values
from .includes import EXPRESSION, TemplateSources, looked_up_sources, template_sources
from .layers import layer_names
from .option_layers import OPTIONS, RELEASES, layered_names
from .references import PARSING, References
from .variables import Variables
from .vault import (
    NOT_WRITTEN,
    is_from_vault,
    reachable,
    template_words,
    vault_texts,
    with_vault_stand_ins,
    written_under,
)

_OPTIONS_WITH_VALUES = ("helm_extra_install_options", "app_kubeconfig", "app_bundle_options", "app_record")
_DECRYPTING = frozenset(("unvault", "sops"))
_LOOKUPS = frozenset(("lookup", "query", "q"))
# What these filters make of a secret no longer contains it.
_ENCODING = {
    *("b64encode", "b64decode", "hash", "password_hash", "checksum", "md5", "sha1", "to_uuid", "urlencode", "quote"),
    *("upper", "lower", "capitalize", "replace", "regex_replace", "regex_search", "split"),
    *PARSING,
}
_PLAIN_REFERENCE = re.compile(r"""\{\{-?\s*\w+(\.\w+|\[["'][\w.-]+["']\])*(\s*\|\s*(to_json|string))*\s*-?\}\}""")
_SOPS_FILES = "*_vars/**/*.sops.*"
_TOP_KEY = re.compile(r"""^(?:\t"|["']?)(\w+)["']?:""", re.MULTILINE)  # in YAML, or in the JSON that SOPS writes


def task_secrets(task: Any, variables: Variables) -> frozenset[str]:
    source = task_source(task)
    texts = host_secrets(variables, source, task.module_defaults)
    # If Ansible does not tell how the task was written, any of its texts may have come from a vault.
    return frozenset(texts if source is not None else {*texts, *secrets_in(task.args, secret=True)})


def host_secrets(variables: Variables, *written: Any) -> set[str]:
    """A fact keeps no trace of where its text came from, so all of the host's vault values count."""
    raw = variables.raw
    names = (*layered_names(variables, OPTIONS, RELEASES), *_OPTIONS_WITH_VALUES, *layer_names(variables))
    roots = [*written, *map(raw.get, names)]
    texts = {*vault_texts([*roots, {name: raw[name] for name in raw if name not in NOT_WRITTEN}], raw)}
    decrypted = _decrypted_variables(variables)
    texts.update(each for name in decrypted for each in _texts_of(raw[name], variables))
    tracer = _Tracer(variables, decrypted, bool(texts))
    for template in {each for each in reachable(roots, raw) if template_words(each)}:
        texts.update(tracer.secrets_made_by(template))
    with suppress(Failure):  # the deployment will name what is wrong with this variable
        texts.update(text for each in configuration_values(variables) for text in listed_secrets(each))
    return texts


def listed_secrets(options: Mapping[str, Any]) -> list[str]:
    """Read the option secret_values as the module will."""
    try:
        return [str(each) for each in check_type_list(options.get("secret_values") or [])]
    except TypeError:
        raise Failure("secret_values is not a list. Give a list of the texts to mask.") from None


def deployment_secrets(task: Any, options: Mapping[str, Any], variables: Variables) -> list[str]:
    """Return only those secrets that stand in the options or the layers. No other may travel to the target."""
    texts, used = task_secrets(task, variables), [with_private_urls(options)]
    if texts:
        for name in layer_names(variables):
            with suppress(Failure):  # such a layer is in no file
                used.append(variables.get(name))
    return secrets_among(texts, used)


def secrets_among(texts: frozenset[str], used: Any) -> list[str]:
    if not texts:
        return []
    everything = json.dumps(used, default=str, ensure_ascii=False, skipkeys=True)
    whole = Search(map(json.dumps, texts)).found_in(everything)  # this finds the short ones too
    return sorted({*map(json.loads, whole), *Secrets(texts).found_in(everything)})


def literal_parts_of_patches(task: Any, variables: Variables) -> list[str]:
    """Return what stands between the expressions of patches. It stays readable if an expression makes a secret."""
    decrypted = _decrypted_variables(variables)
    raw = {name: value for name, value in variables.raw.items() if name not in decrypted}
    roots = [task_source(task), *map(raw.get, layered_names(variables, OPTIONS, RELEASES))]
    templates = (x for x in written_under("patch", roots, raw) if _is_template(x) and not is_from_vault(x))
    return sorted({line.strip() for each in templates for line in EXPRESSION.sub("\n", each).split("\n")} - {""})


def _is_template(raw: Any) -> bool:
    return isinstance(raw, str) and bool(EXPRESSION.search(raw))


def renders_a_secret(file: Path, rendered: str, variables: Variables) -> bool:
    """Tell whether the template may hold secrets that `task_secrets` would not find in its result."""
    sources = template_sources(file, variables)
    raw = variables.raw
    further = looked_up_sources(_templates_behind(sources.expressions, raw) - {*sources.expressions}, variables)
    expressions, decrypted = [*sources.expressions, *further.expressions], _decrypted_variables(variables)
    secrets = _secrets_behind(expressions, variables, decrypted)
    parsed = list(read_stream(rendered, f"What {file} renders").documents)
    Secrets(secrets).refuse_in_keys(rendered, parsed, str(file))
    if not sources.complete or sources.are_encrypted or further.are_encrypted:
        return True
    if not further.complete and host_secrets(variables):
        return True
    words = {word for each in reachable(expressions, raw) for word in template_words(each)}
    broken = Secrets(secrets).are_broken(rendered, parsed)
    encodes = broken or _computes_with_a_secret(expressions, variables, decrypted) or (words & _ENCODING and secrets)
    reads = words & _LOOKUPS and "file" in words and variables.needs_vault_password(str(file), is_file=True)
    return bool(encodes or reads or words & _DECRYPTING or _of_other_hosts(words, variables) != set())


def _templates_behind(used: list[str], raw: Mapping[str, Any]) -> set[str]:
    """Return these templates, and those of the variables that they mention."""
    return {each for each in reachable(used, raw) if _is_template(each)}


def _secrets_behind(used: list[str], variables: Variables, decrypted: set[str]) -> set[str]:
    raw = variables.raw
    names = decrypted.intersection(word for each in reachable(used, raw) for word in template_words(each))
    return {*vault_texts(used, raw), *(text for name in names for text in _texts_of(raw[name], variables))}


def _computes_with_a_secret(expressions: list[str], variables: Variables, decrypted: set[str]) -> bool:
    """A file may only insert a variable, and leave the computing to that variable's own template."""
    templates = _templates_behind(expressions, variables.raw)
    if any(map(is_from_vault, templates - {*expressions})):  # the text around its expressions is secret
        return True
    computed = [x for each in templates for x in EXPRESSION.findall(each) if not _PLAIN_REFERENCE.fullmatch(x)]
    return bool(_secrets_behind(computed, variables, decrypted))


def _of_other_hosts(words: set[str], variables: Variables) -> set[str] | None:
    """Return the vault values that a template with these words may take from hostvars, or None if that is unknown."""
    hosts = untemplated_hostvars(variables.raw.get("hostvars")) if "hostvars" in words else ()
    if hosts is None:
        return None
    named = (({name: host[name] for name in host if name in words and name not in NOT_WRITTEN}, host) for host in hosts)
    return {text for values, host in named for text in vault_texts([values], host)}


class _Tracer:
    """Finds what a variable's template makes of secrets: a slice, an encoding, or whatever else Jinja can compute."""

    def __init__(self, variables: Variables, decrypted: set[str], has_secrets: bool) -> None:
        self._variables, self._decrypted, self._has_secrets = variables, decrypted, has_secrets

    def secrets_made_by(self, template: str) -> set[str]:
        return self._made_by_expressions(template) | self._made_by_files(template)

    def _made_by_expressions(self, template: str) -> set[str]:
        variables, raw, words = self._variables, self._variables.raw, set(template_words(template))
        others = _of_other_hosts(words, variables)
        reads = words & _LOOKUPS and "file" in words and variables.needs_vault_password(template)
        if others is None or reads or words & _DECRYPTING:
            return {*(others or ()), *_texts_of(template, variables)}
        if is_from_vault(template):  # the text around its expressions is secret
            return {*others, *_texts_of(template, variables)}
        if all(map(_PLAIN_REFERENCE.fullmatch, EXPRESSION.findall(template))):
            return others  # its result contains each secret whole
        mentioned = words.union(*map(template_words, reachable([template], raw)))
        others |= _of_other_hosts(mentioned, variables) or set()
        if not (others or mentioned & (self._decrypted | _DECRYPTING) or vault_texts([template], raw)):
            return set()
        try:
            result = variables.render("value", template)
        except Failure:  # then it is in no value
            return others
        # A lookup must not run with stand-ins, as it may write a file or log in somewhere. Nor do other hosts get any.
        traced = None if others or mentioned & _LOOKUPS else self._differing(template, result)
        if traced is None:
            traced = [result] if words & _ENCODING or not isinstance(result, (dict, list)) else []
        return others | _maskable(traced)

    def _made_by_files(self, template: str) -> set[str]:
        """Unless the secrets of a looked-up template stay whole, only its own words are not secret."""
        variables = self._variables
        # It may take apart what another variable looks up.
        alters = PARSING.intersection(template_words(template)) or References(template).computes
        files = looked_up_sources(_templates_behind([template], variables.raw) if alters else [template], variables)
        if files.complete and not files.texts:
            return set()
        words = {word for each in reachable(files.expressions, variables.raw) for word in template_words(each)}
        decrypts = files.are_encrypted or words & _DECRYPTING
        if not (decrypts or self._has_secrets):
            return set()
        try:
            result = variables.render("value", template)
        except Failure:  # then it is in no value
            return set()
        computes = not files.complete or _computes_with_a_secret(files.expressions, variables, self._decrypted)
        breaks = self._breaks_a_secret(template, files, result)
        if not (decrypts or computes or breaks):
            return set()
        literal = "\n".join(EXPRESSION.sub("\n", text) for text in files.texts)
        return {each for each in _maskable(result) if not re.search(rf"(?<!\w){re.escape(each)}(?!\w)", literal)}

    def _breaks_a_secret(self, template: str, files: TemplateSources, result: Any) -> bool:
        """A secret that the result lacks is not broken if `template` merely picks another part of the files."""
        secrets = Secrets(_secrets_behind(files.expressions, self._variables, self._decrypted))
        if not secrets.texts:
            return False
        name = " or ".join(map(str, files.files))
        try:
            texts = [self._variables.render_file(str(each)) for each in files.files]
        except Failure:  # it needs the lookup's template_vars, so any secret that it names may be broken
            secrets.refuse_in_keys("\n".join(secrets.texts), result, name)
            return True
        text = "\n".join(texts)
        secrets.refuse_in_keys(text, result, name)
        if not secrets.are_broken(text, result):
            return False
        try:
            parsed = [document for each in texts for document in yaml.safe_load_all(each)]  # as from_yaml reads it
        except (yaml.YAMLError, ValueError):
            return True
        return secrets.are_broken(text, parsed) or _works_on_a_secret(template, parsed, secrets)

    def _differing(self, template: str, result: Any) -> list[Any] | None:
        """Return the scalars of `result` that stand-ins change, or None if the template does not work with those."""
        try:
            twin = dict(scalars(self._with_stand_ins.render("value", template)))
        except Failure:
            return None
        differing = (leaf for path, leaf in scalars(result) if twin.get(path) != leaf)
        return [leaf for leaf in differing if f"'{leaf}'" not in template and f'"{leaf}"' not in template]

    @cached_property
    def _with_stand_ins(self) -> Variables:
        return self._variables.of(with_vault_stand_ins(self._variables.raw, self._decrypted))


def _works_on_a_secret(template: str, parsed: Any, secrets: Secrets) -> bool:
    """A lookup sees no stand-ins, so only the keys that the template names tell what it computes with."""
    if not References(template).computes:
        return False
    words, leaves = set(template_words(template)), dict(scalars(parsed))
    named = {path[: n + 1] for path in leaves for n, key in enumerate(path) if key in words}
    picked = named - {path[:n] for path in named for n in range(len(path))}  # the innermost of them
    used = [str(leaf) for path, leaf in leaves.items() if any(path[: n + 1] in picked for n in range(len(path)))]
    return not used or any(each in secrets.texts or secrets.finds(each) for each in used)


def _maskable(value: Any) -> set[str]:
    leaves = (leaf for _, leaf in scalars(value) if isinstance(leaf, str) or (leaf and is_long_number(leaf)))
    return {str(leaf).strip() for leaf in leaves} - {""}


def _texts_of(raw: Any, variables: Variables) -> Iterator[str]:
    with suppress(Failure):  # then it is in no value
        texts = (each.strip() for each in secrets_in(variables.render("value", raw), secret=True))
        yield from (each for each in texts if each)


def _decrypted_variables(variables: Variables) -> set[str]:
    """Return the variables that are secret as a whole.

    SOPS encrypts values but not keys, so its files tell which variables its vars plugin has decrypted.
    """
    files = (file for folder in variables.search_folders for file in folder.glob(_SOPS_FILES) if file.is_file())
    names = {name for file in files for name in _TOP_KEY.findall(file.read_text("utf-8-sig", "replace"))}
    return {name for name in names if name in variables.raw} | variables.from_json_vaults
