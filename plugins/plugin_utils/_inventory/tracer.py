"""Follows secrets through templates, to what those compute from them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any

import yaml
from ansible.errors import AnsibleError

from ...module_utils._base.errors import Failure
from ...module_utils._model.merge import scalars
from ...module_utils._secrets.secrecy import is_long_number, secrets_in
from ...module_utils._secrets.secrets import Secrets
from .._compat import untemplated_hostvars
from .decrypted import decrypted_variables
from .includes import TemplateSources, looked_up_sources
from .references import PARSING, References
from .variables import Variables
from .vault import (
    COLLECTIONS,
    EXPRESSION,
    NOT_WRITTEN,
    is_from_vault,
    is_template,
    reachable,
    template_words,
    vault_texts,
    with_vault_stand_ins,
)

DECRYPTING = frozenset(("unvault", "sops"))
LOOKUPS = frozenset(("lookup", "query", "q"))
_LOOKUP = r"""\b(?:lookup|query|q)\(\s*["'](?:ansible\.builtin\.)?%s["']"""
_READS_VARIABLES = re.compile(_LOOKUP % "env" + "|" + _LOOKUP % "vars" + r"""(\s*,\s*["']\w+["'])+\s*\)""")
_FIELD = re.compile(r"""[."']\s*(\w+)""")
_RENDERS = re.compile(_LOOKUP % "template")
# What these filters make of a secret no longer contains it.
ENCODING = {
    *("b64encode", "b64decode", "hash", "password_hash", "checksum", "md5", "sha1", "to_uuid", "urlencode", "quote"),
    *("upper", "lower", "capitalize", "replace", "regex_replace", "regex_search", "split"),
    *PARSING,
}
_PLAIN_REFERENCE = re.compile(r"""\{\{-?\s*\w+(\.\w+|\[["'][\w.-]+["']\])*(\s*\|\s*(to_json|string))*\s*-?\}\}""")


def templates_behind(used: list[str], raw: Mapping[str, Any]) -> set[str]:
    """Return these templates, and those of the variables that they mention."""
    return {each for each in reachable(used, raw) if is_template(each)}


def words_behind(used: list[str], variables: Variables) -> set[str]:
    return {word for each in reachable(used, variables.raw) for word in template_words(each)}


def secrets_behind(used: list[str], variables: Variables, decrypted: set[str]) -> set[str]:
    raw = variables.raw
    names = decrypted & words_behind(used, variables)
    return {*vault_texts(used, raw), *(text for name in names for text in texts_of(raw[name], variables))}


def computes_with_a_secret(expressions: list[str], variables: Variables, decrypted: set[str]) -> bool:
    """A file may only insert a variable, and leave the computing to that variable's own template."""
    templates = templates_behind(expressions, variables.raw)
    if any(map(is_from_vault, templates - {*expressions})):  # the text around its expressions is secret
        return True
    computed = [x for each in templates for x in EXPRESSION.findall(each) if not _PLAIN_REFERENCE.fullmatch(x)]
    return bool(secrets_behind(computed, variables, decrypted))


def of_other_hosts(words: set[str], variables: Variables) -> set[str] | None:
    """Return the secrets that a template with these words may take from hostvars, or None if that is unknown."""
    hosts = untemplated_hostvars(variables.raw.get("hostvars")) if "hostvars" in words else ()
    if hosts is None:
        return None
    used = ["{{ " + " ".join(words.difference(NOT_WRITTEN)) + " }}"]
    return {text for host in map(variables.of, hosts) for text in _written_secrets(used, host)}


def reads_another_hosts_secret(expressions: list[str], variables: Variables) -> bool:
    """One expression may keep a host under any name, and another read its fields.

    Only a bare name is this host's own, and not even that if a lookup may be given a host's variables.
    """
    words = words_behind(expressions, variables)
    if "hostvars" in words and "template_vars" not in words:
        reaching = [each for each in expressions if "hostvars" in words_behind([each], variables)]
        fields = map(_FIELD.findall, templates_behind(expressions, variables.raw))
        words = words_behind(reaching, variables).union(*fields)
    return of_other_hosts(words, variables) != set()


def _written_secrets(used: list[str], host: Variables) -> Iterator[str]:
    """It renders nothing, since a lookup must not run for a host that no template reads."""
    yield from vault_texts(used, host.raw)
    for name in decrypted_variables(host) & words_behind(used, host):
        with suppress(AnsibleError):  # what cannot be decrypted cannot be shown
            yield from filter(None, map(str.strip, secrets_in(host.raw[name], secret=True)))


class Tracer:
    """Finds what a variable's template makes of secrets: a slice, an encoding, or whatever else Jinja can compute."""

    def __init__(self, variables: Variables, decrypted: set[str], has_secrets: bool) -> None:
        self._variables, self._decrypted, self._has_secrets = variables, decrypted, has_secrets

    def secrets_made_by(self, template: str) -> set[str]:
        return self._made_by_expressions(template) | self._made_by_files(template)

    def _made_by_expressions(self, template: str) -> set[str]:
        variables, raw, words = self._variables, self._variables.raw, set(template_words(template))
        others = of_other_hosts(words, variables)
        reads = words & LOOKUPS and "file" in words and variables.needs_vault_password(template)
        if others is None or reads or words & DECRYPTING:
            return {*(others or ()), *texts_of(template, variables)}
        if is_from_vault(template):  # the text around its expressions is secret
            return {*others, *texts_of(template, variables)}
        if all(map(_PLAIN_REFERENCE.fullmatch, EXPRESSION.findall(template))):
            return others  # its result contains each secret whole
        mentioned = words_behind([template], variables)
        others |= of_other_hosts(mentioned, variables) or set()
        if not (others or mentioned & (self._decrypted | DECRYPTING) or vault_texts([template], raw)):
            return set()
        try:
            result = variables.render("value", template)
        except Failure:  # then it is in no value
            return others
        behind = templates_behind([template], raw)
        # Other hosts get no stand-ins, and neither does the text around the expressions of a vault value.
        is_traceable = not (others or any(map(is_from_vault, behind))) and _take_stand_ins(behind)
        traced = self._differing(template, result) if is_traceable else None
        return others | _maskable(self._all_made(template, result) if traced is None else traced)

    def _made_by_files(self, template: str) -> set[str]:
        """Unless the secrets of a looked-up template stay whole, only its own words are not secret."""
        variables = self._variables
        # It may take apart what another variable looks up.
        alters = PARSING.intersection(template_words(template)) or References(template).computes
        files = looked_up_sources(templates_behind([template], variables.raw) if alters else [template], variables)
        if files.complete and not files.texts:
            return set()
        words = words_behind(files.expressions, variables)
        others = of_other_hosts(words, variables) or set()
        reads_theirs = reads_another_hosts_secret([template, *files.expressions], variables)
        decrypts = files.are_encrypted or words & DECRYPTING or reads_theirs
        if not (decrypts or others or self._has_secrets):
            return set()
        try:
            result = variables.render("value", template)
        except Failure:  # then it is in no value
            return set()
        computes = not files.complete or computes_with_a_secret(files.expressions, variables, self._decrypted)
        secrets = Secrets(secrets_behind(files.expressions, variables, self._decrypted))
        breaks = bool(secrets.texts) and self._breaks_a_secret(files, secrets, result)
        if not (decrypts or computes or breaks):
            if not (secrets.texts and References(template).computes):
                return others
            traced = self._differing(template, result, secrets) if self._only_renders(template, files) else None
            result = self._all_made(template, result) if traced is None else traced
        literal = "\n".join(EXPRESSION.sub("\n", text) for text in files.texts)
        return others | {x for x in _maskable(result) if not re.search(rf"(?<!\w){re.escape(x)}(?!\w)", literal)}

    def _only_renders(self, template: str, files: TemplateSources) -> bool:
        """Tell whether the template may run with stand-ins, given that these are the files that it renders."""
        raw = self._variables.raw
        outer = (_RENDERS.sub("", each) for each in templates_behind([template], raw))
        return _take_stand_ins(outer) and _take_stand_ins(templates_behind(files.texts, raw))

    def _breaks_a_secret(self, files: TemplateSources, secrets: Secrets, result: Any) -> bool:
        """A secret that the result lacks is not broken if parsing the files keeps it whole."""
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
        return secrets.are_broken(text, parsed)

    def _differing(self, template: str, result: Any, inserted: Secrets | None = None) -> list[Any] | None:
        """Return the scalars of `result` that stand-ins change, or None if the template does not work with those.

        A text does not count if it changes only where one of the `inserted` secrets stands whole.
        """
        try:
            twin = dict(scalars(self._with_stand_ins.render("value", template)))
        except Failure:
            return None
        differing = (leaf for path, leaf in scalars(result) if not _is_alike(leaf, twin.get(path), inserted))
        return [leaf for leaf in differing if not _is_quoted_in(template, leaf)]

    def _all_made(self, template: str, result: Any) -> list[Any]:
        """Without stand-ins, a secret may have gone into all that the template does not just pass on."""
        words, references = set(template_words(template)), References(template)
        if words & ENCODING or not isinstance(result, (dict, list)):
            return [result]
        if not references.computes:
            return []
        passed_on = set()
        for name in {name for name, *_ in references.variables if name in self._variables.raw} - {*COLLECTIONS}:
            with suppress(Failure):  # then the template has not used it
                passed_on |= _maskable(self._variables.get(name))
        return [each for each in _maskable(result) - passed_on if not _is_quoted_in(template, each)]

    @cached_property
    def _with_stand_ins(self) -> Variables:
        return self._variables.of(with_vault_stand_ins(self._variables.raw, self._decrypted))


def _take_stand_ins(templates: Iterable[str]) -> bool:
    """A lookup that does more than read variables may write a file or log in somewhere, so it must get none."""
    return not any(LOOKUPS.intersection(template_words(_READS_VARIABLES.sub("", each))) for each in templates)


def _is_alike(leaf: Any, twin: Any, inserted: Secrets | None) -> bool:
    if inserted and isinstance(leaf, str) and isinstance(twin, str) and inserted.finds(leaf):
        return all(part in twin for part in inserted.replaced(leaf, "\0").split("\0"))
    return bool(leaf == twin)


def _is_quoted_in(template: str, leaf: Any) -> bool:
    return f"'{leaf}'" in template or f'"{leaf}"' in template


def _maskable(value: Any) -> set[str]:
    leaves = (leaf for _, leaf in scalars(value) if isinstance(leaf, str) or (leaf and is_long_number(leaf)))
    return {str(leaf).strip() for leaf in leaves} - {""}


def texts_of(raw: Any, variables: Variables) -> Iterator[str]:
    with suppress(Failure):  # then it is in no value
        texts = (each.strip() for each in secrets_in(variables.render("value", raw), secret=True))
        yield from (each for each in texts if each)
