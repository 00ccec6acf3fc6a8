"""Turns an application into the options of helm_install or helm_stack."""

from __future__ import annotations

from collections.abc import Sequence

from ...module_utils._ansible.controller import NOTES, notes_in, with_notes
from ...module_utils._ansible.nested import stack_entry
from ...module_utils._base.errors import Failure
from ...module_utils._secrets.secrets import Secrets
from .application import Application
from .chart_location import located
from .configuration import Options
from .lock_file import lock_command
from .override_files import with_own_files
from .role_options import OF_THE_STACK, namespace_of
from .secrets import host_secrets
from .top_layer import under_override


def task_options(application: Application, files: Sequence[str]) -> Options:
    """Return all options of the role's task of helm_install or helm_stack."""
    own = {"releases": stack_releases(application, files)} if application.is_stack else {"override_files": list(files)}
    return {**common_options(application), "name": application.release_name, **own}


def common_options(application: Application) -> Options:
    """Return all options but the name, the files and the releases."""
    shared = dict(application.shared)
    if application.is_stack:
        stack = {key: shared.pop(key) for key in OF_THE_STACK if key in shared}
        shared.pop("override_files", None)  # `stack_releases` gives them to each entry
        return {**stack, "defaults": shared}
    release = located(application, _with_layout(application, shared))
    return under_override(application, _pinned(application, release))


def further_options(application: Application) -> Options:
    """Return `common_options` without those that the role's task of helm_install shows."""
    options = common_options(application)
    if not application.is_stack:
        if options.pop("chart", None) is None:
            options["chart"] = None  # manifests stand in place of the chart that the task names
        if options["namespace"] == namespace_of(application.variables, application.name):
            del options["namespace"]
    return options


def stack_releases(application: Application, files: Sequence[str]) -> list[Options]:
    """Return the stack's releases, each of which gets its section of `files`."""
    if not application.is_stack:
        return []
    if application.state == "absent":
        return application.releases
    stack = under_override(application, {**common_options(application), "releases": application.releases})
    return [
        {
            **with_own_files(application, _pinned(application, located(application, each)), index),
            "umbrella_files": [*(each.get("umbrella_files") or ()), *files],
        }
        for index, each in enumerate(stack["releases"])
    ]


def deployed_entries(application: Application, task: Options) -> list[Options]:
    """Return the releases of `task` that are deployed, each with all its own options and none of the run's."""
    if application.state == "absent":
        return []
    if not application.is_stack:
        return [{option: value for option, value in task.items() if option not in OF_THE_STACK}]
    shared, entries = notes_in(task), []
    for release in filter(application.is_deployed, task["releases"]):
        try:
            entry = stack_entry(release, task["defaults"], f'Release "{release["name"]}"')
        except Failure as failure:  # Ansible's check of the options quotes their values
            raise Failure(Secrets(host_secrets(application.variables)).mask_text(str(failure))) from None
        sent = {**shared.get("sent_files", {}), **notes_in(entry)["sent_files"]}
        entries.append({**entry, NOTES: {**shared, **notes_in(entry), "sent_files": sent}})
    return entries


def _pinned(application: Application, release: Options) -> Options:
    """The pins travel with the release, so whichever module gets its options obeys the host's lock."""
    if not (application.is_deployed(release) and application.lock):
        return release
    name = str(release.get("name") or application.release_name)
    command = lock_command(application.variables, name if application.is_stack else None)
    remedy = f"Update it by a promotion (app_lock_from), or run: {command}"
    return application.lock.pinned(release, application.name, name, remedy)


def _with_layout(application: Application, release: Options) -> Options:
    if "split" in release:
        return release
    plugins = application.variables.controller_path("app_helm_plugins_directory", required=False)
    shipped = plugins is not None and (plugins / "deploy").is_dir()
    options = {"keep_layout": True, **release, "split": shipped}
    return with_notes(options, split_like_plugin=application.state == "present")
