"""Reads extra_args. A flag that we have an option for becomes that option, so the engine knows of it."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from typing import Any

from .._base.errors import Failure
from .._model.settings import FLAGS

_WITH_VALUE = {
    "--timeout": "timeout",
    "--version": "version",
    "--namespace": "namespace",
    "-n": "namespace",
    "--history-max": "history_max",
    "--repo": "repo_url",
    "--username": "repo_username",
    "--password": "repo_password",
    "--ca-file": "repo_ca_file",
    "--post-renderer": "post_renderer",
}
_SWITCHES = {
    "--wait": "wait",
    "--atomic": "rollback_on_failure",
    "--rollback-on-failure": "rollback_on_failure",
    "--cleanup-on-fail": "cleanup_on_fail",
    "--no-hooks": "disable_hooks",
    "--create-namespace": "create_namespace",
    "--skip-crds": "skip_crds",
    "--force": "force",
    "--force-replace": "force",
    "--plain-http": "plain_http",
    "--pass-credentials": "pass_credentials",
    "--insecure-skip-tls-verify": "insecure_skip_tls_verify",
    "--dependency-update": "dependency_update",
    "--take-ownership": "take_ownership",
    "--skip-schema-validation": "skip_schema_validation",
}
_SETTINGS = {flag: kind for kind, flag in FLAGS.items()}
# What we do anyway, what would print values, and the pacing of ONAP's deploy plugin.
_NEEDLESS = ("--install", "-i", "--reset-values", "--force-conflicts", "--debug", "--verbose", "--delay", "--parallel")
_REFUSED = {
    "--reuse-values": "The layers alone decide the values. Put them in override_files or values",
    "--reset-then-reuse-values": "The layers alone decide the values. Put them in override_files or values",
    "--dry-run": "Run Ansible with --check --diff instead",
    "--kube": "Use the options kubeconfig, context, host and api_key, which also reach kubectl",
}


def absorb_extra_args(options: Mapping[str, Any]) -> dict[str, Any]:
    """Returns the options, with only the flags that we do not know left in extra_args."""
    result = {**options, **{name: list(options[name] or ()) for name in ("override_files", "set_values")}}
    result["extra_args"] = []
    words = iter(options["extra_args"] or ())
    for word in words:
        flag, equals, value = _as_pair(word).partition("=")
        _refuse_if_unusable(flag)
        if flag in _WITH_VALUE or flag in _SETTINGS or flag in ("-f", "--values", "--cascade"):
            value = value if equals else next(words, "")
            if not value:
                raise Failure(f"{flag} in extra_args has no value. Add one after it.")
        if flag in _WITH_VALUE:
            result[_WITH_VALUE[flag]] = value
        elif flag in _SETTINGS:
            result["set_values"].append({"value": value, "value_type": _SETTINGS[flag]})
        elif flag in ("-f", "--values"):
            result["override_files"].append(os.path.expanduser(value))
        elif flag == "--keep-history":
            result["purge"] = value.lower() == "false"
        elif flag in _SWITCHES and value.lower() in ("", "true", "false"):
            result[_SWITCHES[flag]] = value.lower() != "false"
        elif flag not in _NEEDLESS:
            result["extra_args"].append(f"{flag}={value}" if flag == "--cascade" else word)
    return result


def _as_pair(word: str) -> str:
    """Helm reads -nshop as -n=shop, and also lets -i stand before it."""
    short = re.fullmatch("-i*([nf])=?(.*)", word, re.DOTALL)
    return f"-{short[1]}={short[2]}".removesuffix("=") if short and short[2][:1] != " " else word


def _refuse_if_unusable(flag: str) -> None:
    if flag.startswith("-") and " " in flag:
        raise Failure(f'"{flag.split()[0]} ..." in extra_args is several words. Give each word as its own list item.')
    for start, advice in _REFUSED.items():
        if flag.startswith(start):
            raise Failure(f"{flag} cannot be used in extra_args. {advice}.")
