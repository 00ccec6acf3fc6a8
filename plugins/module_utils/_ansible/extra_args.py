"""Reads extra_args. A flag that we have an option for becomes that option, so the engine knows of it."""

from __future__ import annotations

import csv
import os
import re
from collections.abc import Iterable, Mapping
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
    "--force-conflicts": "force_conflicts",
    "--replace": "replace",
    "--reset-values": "reset_values",
    "--reuse-values": "reuse_values",
    "--reset-then-reuse-values": "reset_then_reuse_values",
}
_SETTINGS = {flag: kind for kind, flag in FLAGS.items()}
# What we do anyway, what would print values, and the pacing of ONAP's deploy plugin.
_NEEDLESS = ("--install", "-i", "--debug", "--verbose", "--delay", "--parallel")
_REFUSED = {
    "--dry-run": "Run Ansible with --check --diff instead",
    "--kube": "Use the options kubeconfig, context, host and api_key, which also reach kubectl",
}


def absorb_extra_args(options: Mapping[str, Any]) -> dict[str, Any]:
    """Returns the options, with only the flags that we do not know left in extra_args."""
    result = {**options, **{name: list(options[name] or ()) for name in ("override_files", "set_values")}}
    result["extra_args"] = []
    words = iter(_with_server_side_joined(options["extra_args"] or ()))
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
            result["override_files"] += [value] if os.path.exists(value) else next(csv.reader([value]))  # as Helm does
        elif flag == "--keep-history":
            result["purge"] = value.lower() == "false"
        elif flag in _SWITCHES and value.lower() in ("", "true", "false"):
            result[_SWITCHES[flag]] = value.lower() != "false"
        elif flag not in _NEEDLESS:
            result["extra_args"].append(f"{flag}={value}" if flag == "--cascade" else word)
    return result


def _with_server_side_joined(words: Iterable[str]) -> list[str]:
    """To `helm upgrade` the flag has a value, and to `helm install` it is a switch. Both know =true and =false."""
    joined: list[str] = []
    for word in words:
        if joined[-1:] == ["--server-side"] and word in ("true", "false", "auto"):
            joined[-1] += f"={word}"
        else:
            joined.append(word)
    return [f"{word}=true" if word == "--server-side" else word for word in joined if word != "--server-side=auto"]


def _as_pair(word: str) -> str:
    """Helm reads -nshop as -n=shop, and also lets -i stand before it."""
    short = re.fullmatch("-i*([nf])=?(.*)", word, re.DOTALL)
    return f"-{short[1]}={short[2]}".removesuffix("=") if short and short[2][:1] != " " else word


def _refuse_if_unusable(flag: str) -> None:
    if flag.startswith("-") and " " in flag:
        raise Failure(f'"{flag.split()[0]} ..." in extra_args is several words. Give each word as its own list item.')
    if flag.startswith("--set") and flag not in _SETTINGS:
        raise Failure(f"Helm has no flag {flag}. In extra_args, write one of: {', '.join(_SETTINGS)}.")
    for start, advice in _REFUSED.items():
        if flag.startswith(start):
            raise Failure(f"{flag} cannot be used in extra_args. {advice}.")
