"""Finds the secrets that a task may use, by whichever way they reach its values."""

from __future__ import annotations

import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from ansible.module_utils.common.validation import check_type_list

from ...module_utils._base.errors import Failure
from ...module_utils._base.search import Search
from ...module_utils._base.yaml.reader import read_stream
from ...module_utils._secrets.secrecy import secrets_in
from ...module_utils._secrets.secrets import Secrets
from .._compat import task_source
from .._private_urls import with_private_urls
from .configuration import configuration_values
from .decrypted import decrypted_variables
from .includes import looked_up_sources, template_sources
from .layers import layer_names
from .option_layers import OPTIONS, RELEASES, layered_names
from .tracer import (
    DECRYPTING,
    ENCODING,
    LOOKUPS,
    Tracer,
    computes_with_a_secret,
    of_other_hosts,
    reads_another_hosts_secret,
    secrets_behind,
    templates_behind,
    texts_of,
    words_behind,
)
from .variables import Variables
from .vault import (
    EXPRESSION,
    NOT_WRITTEN,
    is_from_vault,
    is_template,
    reachable,
    template_words,
    vault_texts,
    written_under,
)

_OPTIONS_WITH_VALUES = ("helm_extra_install_options", "app_kubeconfig", "app_bundle_options", "app_record")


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
    decrypted = decrypted_variables(variables)
    texts.update(each for name in decrypted for each in texts_of(raw[name], variables))
    tracer = Tracer(variables, decrypted, bool(texts))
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
    decrypted = decrypted_variables(variables)
    raw = {name: value for name, value in variables.raw.items() if name not in decrypted}
    roots = [task_source(task), *map(raw.get, layered_names(variables, OPTIONS, RELEASES))]
    templates = (x for x in written_under("patch", roots, raw) if is_template(x) and not is_from_vault(x))
    return sorted({line.strip() for each in templates for line in EXPRESSION.sub("\n", each).split("\n")} - {""})


def renders_a_secret(file: Path, rendered: str, variables: Variables) -> bool:
    """Tell whether the template may hold secrets that `task_secrets` would not find in its result."""
    sources = template_sources(file, variables)
    raw = variables.raw
    further = looked_up_sources(templates_behind(sources.expressions, raw) - {*sources.expressions}, variables)
    expressions, decrypted = [*sources.expressions, *further.expressions], decrypted_variables(variables)
    secrets = secrets_behind(expressions, variables, decrypted)
    parsed = list(read_stream(rendered, f"What {file} renders").documents)
    Secrets(secrets).refuse_in_keys(rendered, parsed, str(file))
    if not sources.complete or sources.are_encrypted or further.are_encrypted:
        return True
    if not further.complete and host_secrets(variables):
        return True
    words = words_behind(expressions, variables)
    broken = Secrets(secrets).are_broken(rendered, parsed)
    encodes = broken or computes_with_a_secret(expressions, variables, decrypted) or (words & ENCODING and secrets)
    reads = words & LOOKUPS and "file" in words and variables.needs_vault_password(str(file), is_file=True)
    others = (of_other_hosts(words, variables) or set()) - secrets
    return bool(encodes or reads or words & DECRYPTING or others or reads_another_hosts_secret(expressions, variables))
