"""Holds every use of Ansible's internals, and says what happens when a release of Ansible moves one.

Masking then hides more, never less, and a convenience is left out.
"""

from __future__ import annotations

import copy
import datetime
import importlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from typing import Any

from ansible.errors import AnsibleError
from ansible.parsing.dataloader import DataLoader
from ansible.plugins import action as action_api

from ..module_utils._base.errors import Failure

_PROBE_FILE = "/probe.yml"
_PLAIN = (str, bytes, int, float, datetime.date, Mapping, list, tuple, set, type(None))


@cache
def _internal(module: str, name: str) -> Any:
    try:
        return getattr(importlib.import_module(module), name)
    except (ImportError, AttributeError):
        return None


def position(raw: Any) -> tuple[str, int | None]:
    """Return the file and the line in which an untemplated value was written, as far as Ansible says."""
    origin = _internal("ansible._internal._datatag._tags", "Origin")  # since ansible-core 2.19
    if origin is None:
        file, line, _column = getattr(raw, "ansible_pos", ("", None, None))
        return str(file or ""), line
    tag = origin.get_tag(raw)
    return str(getattr(tag, "path", None) or ""), getattr(tag, "line_num", None)


@cache
def _knows_origins() -> bool:
    with suppress(AnsibleError, AttributeError, TypeError, ValueError):
        return position(DataLoader().load("key: text", _PROBE_FILE)["key"])[0] == _PROBE_FILE
    return False


def source_file(raw: Any) -> str | None:
    """Return the file in which an untemplated value was written, "" if in none, or None if Ansible cannot say."""
    return position(raw)[0] if _knows_origins() else None


def enclosing_blocks(task: Any) -> list[Any]:
    """Every task lies in a block. If none is found, a failed result stays whole."""
    blocks = []
    while task := getattr(task, "_parent", None):
        if hasattr(task, "rescue"):
            blocks.append(task)
    return blocks


def started_playbooks() -> list[str]:
    """Return the playbooks as the command line names them. Without them, a failed result stays whole more often."""
    arguments = getattr(_internal("ansible", "context"), "CLIARGS", None)
    return list(map(str, arguments.get("args") or ())) if isinstance(arguments, Mapping) else []


def loaded_files(loader: Any) -> list[str]:
    """Return the playbooks and files of variables that Ansible has read. Without them, fewer spellings show."""
    return [str(each) for each in getattr(loader, "_FILE_CACHE", ())]


def files_without_positions(loader: Any) -> dict[str, dict[str, Any]]:
    """Return the content of each JSON file of variables. Before ansible-core 2.19 its values do not know their file."""
    if _internal("ansible._internal._datatag._tags", "Origin"):
        return {}
    return {str(path): data for path, data in getattr(loader, "_FILE_CACHE", {}).items() if type(data) is dict}


def source_text(loader: Any, path: str) -> str:
    """Return a file's text, decrypted if it is a vault, or "" if Ansible cannot read it."""
    try:
        return bytes(loader._get_file_contents(path)[0]).decode("utf-8-sig", "replace")
    except (AnsibleError, AttributeError):
        return ""


def extra_vars_options() -> list[str]:
    """Return the argument of each -e."""
    return [str(each) for each in (_internal("ansible.context", "CLIARGS") or {}).get("extra_vars") or ()]


def is_extra_var(name: str) -> bool:
    """Tell whether -e gave the variable. Ansible keeps what it read on the function that reads it."""
    return name in getattr(_internal("ansible.utils.vars", "load_extra_vars"), "extra_vars", ())


def is_inline_vault(raw: Any) -> bool:
    """Tell a `!vault` value by its class. Should that be renamed, `may_be_inline_vault` still finds it."""
    return type(raw).__name__ in ("EncryptedString", "AnsibleVaultEncryptedUnicode")


def may_be_inline_vault(raw: Any) -> bool:
    return is_inline_vault(raw) or not isinstance(raw, _PLAIN)


def is_omit_error(error: Exception) -> bool:
    return type(error).__name__ == "AnsibleValueOmittedError"  # since ansible-core 2.19


def template_file(templar: Any, path: str, variables: Mapping[str, Any]) -> Any:
    """Run the lookup `template`.

    Before ansible-core 2.19 it must be told not to take the result for Python data, and it sees only the task's
    variables, so `app_release` is passed on its own.
    """
    trust = _internal("ansible.template", "trust_as_template")
    given = {"path": path, "more": {"app_release": variables["app_release"]} if "app_release" in variables else {}}
    options = "template_vars=chartlayers.more" + ("" if trust else ", convert_data=False")
    call = f"{{{{ query('ansible.builtin.template', chartlayers.path, {options}) }}}}"
    given = given if trust else _internal("ansible.utils.unsafe_proxy", "wrap_var")(given)
    own = templar.copy_with_new_env(available_variables={**variables, "chartlayers": given})
    return own.template(trust(call) if trust else call)[0]


def task_source(task: Any) -> Any:
    """Return the task as it was written, or None if Ansible cannot say."""
    with suppress(AttributeError):
        return task.get_ds()
    return None


def hide_connection_output(action: Any) -> None:
    """Keep the SSH connection from printing a module's answer with -vvv, before the action can mask it."""
    context = getattr(action._connection, "_play_context", None)
    if context is not None and hasattr(context, "no_log"):
        context.no_log = True
    elif action._display.verbosity > 2:
        raise Failure("With this release of Ansible, -vvv could show vault values. Run with -vv or less.")


def set_variable(action: Any, name: str, value: Any) -> None:
    """Do as set_fact does on the cores that deprecate reading a returned fact by its bare name."""
    if hasattr(action, "register_host_variables") and hasattr(action_api, "VariableLayer"):
        action.register_host_variables({name: value}, action_api.VariableLayer.EPHEMERAL_FACT)


def variables_of_hosts(task: Any, patterns: Sequence[Any]) -> dict[str, Mapping[str, Any]]:
    """Return what `task` would see on each host that matches, whatever --limit and serial say.

    A lone host gives nothing. So does a moved internal; hosts that then share files fail by their checksums.
    """
    with suppress(AttributeError, TypeError):
        manager = task.get_variable_manager()
        matches = (manager._inventory.get_hosts(p, ignore_limits=True, ignore_restrictions=True) for p in patterns)
        hosts = {host.name: host for found in matches for host in found}
        if len(hosts) > 1:
            return {name: manager.get_vars(play=task.get_play(), host=host, task=task) for name, host in hosts.items()}
    return {}


def variables_of_play(task: Any, fallback: Mapping[str, Any]) -> Mapping[str, Any]:
    """Return what the play's keyword `hosts` sees, or `fallback` if Ansible cannot say."""
    with suppress(AttributeError, TypeError):
        return dict(task.get_variable_manager().get_vars(play=task.get_play()))
    return fallback


def role_parameters(task: Any) -> list[str]:
    """Return the names that stand beside the task's role under a play's `roles`, as far as Ansible says."""
    return list(getattr(task._role, "_role_params", ()))


def untemplated_hostvars(hostvars: Any) -> Iterator[Mapping[str, Any]] | None:
    """Return every host's variables as they were written, or None if Ansible cannot say."""
    return map(hostvars.raw_get, hostvars) if hasattr(hostvars, "raw_get") else None


def run_beside_module(action: Any, script: str) -> str:
    """Run a shell script on the target while the action's module runs, and return its output, if any."""
    with suppress(AnsibleError, OSError, AttributeError, TypeError):  # the module's connection reports what matters
        # A become plugin keeps the state of the command in flight, so this command needs its own.
        action = copy.copy(action)
        action._connection = copy.copy(action._connection)
        action._connection.become = copy.copy(action._connection.become)
        command = f"{action._compute_environment_string()} /bin/sh -c {action._connection._shell.quote(script)}"
        return str(action._low_level_execute_command(command)["stdout"])
    return ""
