"""Turns the variables of the role `application` into options of helm_install or helm_stack."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

from ansible.module_utils.common.validation import check_type_list
from ansible.module_utils.parsing.convert_bool import BOOLEANS_FALSE

from ...module_utils._ansible.controller import NOTES, notes_in, with_notes
from ...module_utils._ansible.nested import stack_entry
from ...module_utils._ansible.options import BINARY, CLUSTER, RUN
from ...module_utils._ansible.selection import charts_by_release
from ...module_utils._base.errors import Failure
from ...module_utils._secrets.secrets import Secrets, declared_leaves
from ...module_utils._stack.selectors import selects
from .._compat import is_extra_var, position
from .configuration import Configuration, Setting, configuration_values
from .controller_files import controller_paths, role_uploads, sent_files, with_controller_files
from .layers import inventory_layers, layer_names
from .lock_file import LockFile, LockFolders, lock_command
from .own_roles import own_role
from .secrets import host_secrets
from .top_layer import (
    entries_under,
    refuse_idle_entries,
    refuse_idle_sections,
    release_under,
    selected_in,
    selectors_in,
)
from .variables import Variables

Options = dict[str, Any]

_OWN_VARIABLE = {
    "name": "app_helm_release_name",
    "chart": "app_helm_chart",
    "override_files": "helm_override_files",
    "state": "app_state",
}
_OF_THE_STACK = ("state", "only", "prune", "instance", *(RUN.keys() - {NOTES}), *BINARY, *CLUSTER)
# These say which releases a run works on, and where their charts come from.
_ABOUT_CHARTS = (
    *("name", "namespace", "state", "enabled", "labels", "inherit", "extra_args"),
    *("chart", "version", "chart_tree", "dependency_update", "repo_url", "repo_username", "repo_password"),
    *("repo_ca_file", "repo_cert_file", "repo_key_file", "pass_credentials", "insecure_skip_tls_verify", "plain_http"),
)


def list_variable(variables: Variables) -> str:
    misspelt = "helm_overide_files" in variables.raw and variables.is_default("helm_override_files")
    return "helm_overide_files" if misspelt else "helm_override_files"


def listed_files(variables: Variables) -> list[Any]:
    name = list_variable(variables)
    files = variables.get(name)
    single = isinstance(files, str) and not files.startswith("[")  # from -e helm_override_files=/a.yaml
    return [files] if single else variables.items(name)


def secret_keys(variables: Variables) -> list[str]:
    """Return the releases' secret_keys as the generated file spells them. In a stack, each release has a section."""
    with suppress(TypeError):  # the deployment will name what is wrong with this option
        owners = configuration_values(variables)
        keys = [str(key) for each in owners for key in check_type_list(each.get("secret_keys") or [])]
        return [*keys, *(f"*.{key}" for key in keys)] if len(owners) > 1 else keys
    return []


class Application:
    def __init__(self, variables: Variables) -> None:
        self._variables = variables
        self.name = variables.text("app_name") or ""
        if not self.name:
            raise Failure("app_name is not set. Name the application in the inventory, or with -e app_name=NAME.")
        self.release_name = variables.text("app_helm_release_name") or self.name
        self.state = variables.text("app_state") or "present"
        if self.state not in ("present", "absent"):
            raise Failure(f'app_state is "{self.state}". Write present or absent.')
        self.configuration = Configuration(variables)
        self.is_stack = self.configuration.is_stack

    @property
    def charts_folder(self) -> str:
        return self._variables.target_path("app_helm_charts_infra_directory")

    def is_deployed(self, release: Options) -> bool:
        """The chart and the files of any other release need not exist."""
        return self._is_enabled(release) and "absent" not in (self.state, release.get("state"))

    def _is_enabled(self, release: Options) -> bool:
        return str({**self._shared, **release}.get("enabled")).strip().lower() not in BOOLEANS_FALSE

    def options(self) -> Options:
        """Return all options but the name, the files and the releases."""
        shared = dict(self._shared)
        if self.is_stack:
            stack = {key: shared.pop(key) for key in _OF_THE_STACK if key in shared}
            shared.pop("override_files", None)  # `releases` gives them to each entry
            return {**stack, "defaults": shared}
        return self.under_override(self._pinned(self._located(self._with_layout(shared))))

    def further_options(self) -> Options:
        """Return `options` without those that the role's task of helm_install shows."""
        options = self.options()
        if not self.is_stack:
            if options.pop("chart", None) is None:
                options["chart"] = None  # manifests stand in place of the chart that the task names
            if options["namespace"] == self._namespace:
                del options["namespace"]
        return options

    def releases(self, files: Sequence[str]) -> list[Options]:
        """Return the stack's releases, each of which gets its section of `files`."""
        if self.state == "absent":
            return self._releases
        releases = self.under_override({**self.options(), "releases": self._releases})["releases"]
        return [
            {
                **self._with_files(self._pinned(self._located(each)), index),
                "umbrella_files": [*(each.get("umbrella_files") or ()), *files],
            }
            for index, each in enumerate(releases)
        ]

    def task(self, files: Sequence[str]) -> Options:
        """Return all options of the role's task of helm_install or helm_stack."""
        own = {"releases": self.releases(files)} if self.is_stack else {"override_files": list(files)}
        return {**self.options(), "name": self.release_name, **own}

    def charts(self) -> Options:
        """Return the options by which the playbooks `lock` and `outdated` find the charts. They hold no values."""

        def about_charts(options: Options) -> Options:
            return {option: value for option, value in options.items() if option in _ABOUT_CHARTS}

        shared = self._shared
        releases = self._releases if self.is_stack else [{**shared, "name": self.release_name}]
        return {
            **{option: shared[option] for option in BINARY if option in shared},
            "releases": [self._located(about_charts(each)) for each in releases],
            **({"defaults": about_charts(shared), "only": self.only} if self.is_stack else {}),
        }

    def _pinned(self, release: Options) -> Options:
        """The pins travel with the release, so whichever module gets its options obeys the host's lock."""
        if not (self.is_deployed(release) and self._lock):
            return release
        name = str(release.get("name") or self.release_name)
        command = lock_command(self._variables, name if self.is_stack else None)
        remedy = f"Update it by a promotion (app_lock_from), or run: {command}"
        return self._lock.pinned(release, self.name, name, remedy)

    @cached_property
    def _lock(self) -> LockFile | None:
        return LockFolders(self._variables).open()

    def _with_files(self, release: Options, index: int) -> Options:
        """A release's own list is written like helm_override_files, so the module gets it as a note to expand."""
        variables, label = self._variables, f"{self.configuration.place_of('override_files', index)}.override_files"
        entry = {**self._shared, **release}
        inherits = "override_files" in check_type_list(entry.get("inherit") or [])
        owners = (self._shared, release) if inherits else (entry,)
        if "manifests" in release:  # the shared files are for the stack's charts
            owners = (release,)
        lists = (each.get("override_files") or [] for each in owners if self.is_deployed(release))
        listed = [file for each in lists for file in (each if isinstance(each, list) else [each])]
        files = with_controller_files(listed, label, variables, role_uploads(variables))
        return with_notes(
            {**release, "override_files": []},
            override_files=files,
            label=label,
            generated=variables.target_path("app_helm_override_file"),
            skip_generated=bool(variables.flag("app_skip_helm_override")),
            sent_files=sent_files(controller_paths(files), self._variables_of(release)) if files else {},
        )

    def under_override(self, options: Options) -> Options:
        """Return the options of helm_install or helm_stack, changed so that the variable `override` wins."""
        variables = self._variables
        if self.state == "absent":
            return options
        if self.is_stack:
            self._refuse_idle_layers(options)
        in_file = self._generates_file
        if not (in_file or is_extra_var("override")):  # an inventory may skip its own, but -e asks for this very run
            return options
        override = variables.mapping("override")
        if self.is_stack:
            releases = entries_under(override, options["releases"], options.get("defaults") or {}, in_file)
            if is_extra_var("override"):
                refuse_idle_sections(override, options)
                releases = [with_notes(each, has_hotfix=True) for each in releases]
            return {**options, "releases": releases}
        own = {option: value for option, value in options.items() if option not in _OF_THE_STACK}
        if is_extra_var("override"):
            options = with_notes(options, has_hotfix=True)
        return with_notes(options, **release_under(override, own, in_file))

    def _refuse_idle_layers(self, stack: Options) -> None:
        """A layer from -e is meant for this very run. But values from -e @file may be a site's standing ones."""
        for name, releases in self.configuration.releases_from_extra_vars().items():
            refuse_idle_entries(name, releases, stack)
        if not self._generates_file:
            return
        variables, known = self._variables, {"global", "global=", *(str(each["name"]) for each in stack["releases"])}
        for name in layer_names(variables):
            if name != "override" and is_extra_var(name) and not os.path.isabs(position(variables.raw[name])[0]):
                sections = {key: values for key, values in variables.mapping(name).items() if key in known}
                refuse_idle_sections(sections, stack, name)

    def entries(self, task: Options) -> list[Options]:
        """Return the releases of `task` that are deployed, each with all its own options and none of the run's."""
        if self.state == "absent":
            return []
        if not self.is_stack:
            return [{option: value for option, value in task.items() if option not in _OF_THE_STACK}]
        shared, entries = notes_in(task), []
        for release in filter(self.is_deployed, task["releases"]):
            try:
                entry = stack_entry(release, task["defaults"], f'Release "{release["name"]}"')
            except Failure as failure:  # Ansible's check of the options quotes their values
                raise Failure(Secrets(host_secrets(self._variables)).mask_text(str(failure))) from None
            sent = {**shared.get("sent_files", {}), **notes_in(entry)["sent_files"]}
            entries.append({**entry, NOTES: {**shared, **notes_in(entry), "sent_files": sent}})
        return entries

    def explained(self, files: Sequence[str]) -> list[Options]:
        """Return the options of values_info for each selected release. The generated file is shown by its variables."""
        variables, task = self._variables, self.task(files)
        stack = charts_by_release(task["releases"]) if self.is_stack else {}
        if self.is_stack:
            task["releases"] = selected_in(task["releases"], self._shared, self.only)
        entries = self.entries(task)
        layers = inventory_layers(variables) if entries and self._generates_file else {}
        parts = [{"name": name, "values": values} for name, values in layers.items()]
        notes = {"variables": {variables.target_path("app_helm_override_file"): parts}} if parts else {}
        keys = secret_keys(variables)
        declared = [str(leaf) for each in layers.values() for leaf in declared_leaves(each, keys, ()).values()]
        shared = {name: task[name] for name in (*BINARY, *CLUSTER) if name in task}
        shared.update(stack=stack, secret_values=declared)
        given = ({name: value for name, value in each.items() if value is not None} for each in entries)
        explained = []
        for each in given:
            inline = self.configuration.layers_of_values(each["name"] if self.is_stack else None)
            explained.append(with_notes({**shared, **each}, **notes, layers_of_values=inline))
        return explained

    def explained_settings(self) -> list[list[Setting]]:
        """Return who set the options of each release that `explained` lists."""
        if not self.is_stack:
            return [self.configuration.settings()]
        chosen = {id(each) for each in selected_in(self._releases, self._shared, self.only) if self.is_deployed(each)}
        return [self.configuration.settings(index) for index, each in enumerate(self._releases) if id(each) in chosen]

    def switched_off(self) -> Iterator[tuple[str, Setting]]:
        """Yield the name of each release that is disabled or absent, with the option that says so."""
        if self.only is not None:
            return
        for index, release in enumerate(self._releases):
            if not self.is_deployed(release):
                path = ("state",) if self._is_enabled(release) else ("enabled",)
                yield from ((release["name"], x) for x in self.configuration.settings(index) if x.path == path)

    @property
    def _generates_file(self) -> bool:
        return not (self._variables.flag("app_skip_helm_override") or own_role("override", self._variables))

    @cached_property
    def only(self) -> list[str] | None:
        return selectors_in(self._shared.get("only"))

    def selected_subcharts(self, subcharts: Sequence[str]) -> list[str]:
        """Return those that a deployment of the split umbrella would work on. "" stands for the parent."""
        own = self.release_name
        names = {each: (each, f"{own}-{each}") if each else (own,) for each in subcharts}
        found = [x for x in subcharts if self.only is None or any(selects(each, names[x], {}) for each in self.only)]
        if subcharts and self.only and not found:
            raise Failure(
                f"app_only selects none of: {', '.join(each or own for each in subcharts)}. Name one of them."
            )
        return found

    def _variables_of(self, release: Options) -> Variables:
        entry = {"namespace": self._shared["namespace"], **release}
        about = {option: entry.get(option) for option in ("name", "namespace", "chart", "labels")}
        return self._variables.of({**self._variables.raw, "app_release": about})

    def places(self) -> list[tuple[str, Options]]:
        """Return each release's name, with the options by which release_info finds it."""
        releases = (
            selected_in(self._releases, self._shared, self.only) if self.is_stack else [{"name": self.release_name}]
        )
        wanted = ("namespace", "namespace_labels", "drift_ignore", *BINARY, *CLUSTER)
        merged = ({**self._shared, **each} for each in releases)
        return [(str(each["name"]), {key: each[key] for key in wanted if each.get(key) is not None}) for each in merged]

    def distinct_places(self) -> list[Options]:
        """A split umbrella's releases are known by their label, so each namespace is read whole, and once."""
        places = [options for _, options in self.places()]
        return [each for index, each in enumerate(places) if each not in places[:index]]

    def idle_stack(self) -> Options:
        """Return the options of a helm_stack that knows its releases, but not their charts and values."""
        return self.outline() if self.is_stack else {}

    def outline(self) -> Options:
        """Return the cluster, and the names and namespaces of the releases. Only a stack has a `name` of its own."""
        placing, shared = ("name", "namespace", "enabled", "extra_args"), self._shared
        releases = self._releases if self.is_stack else [{"name": self.release_name}]
        return {
            **{option: shared[option] for option in ("instance", *BINARY, *CLUSTER) if option in shared},
            **({"name": self.release_name} if self.is_stack else {}),
            "defaults": {option: shared[option] for option in placing if option in shared},
            "releases": [{option: each[option] for option in placing if option in each} for each in releases],
        }

    def without_charts(self) -> tuple[Options, list[Options]]:
        """Return the shared options and each release's own, with no look at a chart, a file or the lock."""
        return self._shared, self._releases if self.is_stack else [{"name": self.release_name}]

    @property
    def _namespace(self) -> str:
        return self._variables.text("app_kubernetes_namespace") or str(self.name)

    @cached_property
    def _shared(self) -> Options:
        text, further = self._variables.text, self.configuration.options
        reserved = _OWN_VARIABLE.keys() - ({"override_files"} if self.is_stack else set())
        if option := min(further.keys() & reserved, default=None):
            place = self.configuration.place_of(option)
            raise Failure(f"{place} holds {option}, which the role sets. Use {_OWN_VARIABLE[option]} instead.")
        if option := min(further.keys() & {NOTES, "more_options"}, default=None):
            raise Failure(f"{self.configuration.place_of(option)} holds {option}, which the role sets. Remove it.")
        if "lock" in further:
            raise Failure(f"{self.configuration.place_of('lock')} holds lock, which the role finds. Use app_lock_dir.")
        programs = text("helm_bin_dir")
        options = {
            "namespace": self._namespace,
            "create_namespace": True,
            "state": self.state,
            "binary_path": programs and os.path.join(programs, "helm"),
            "kubeconfig": self._variables.get("app_kubeconfig"),
            "context": text("app_kube_context"),
            "bundle": text("app_bundle"),
            "profile": text("app_helm_profile"),
            "split": self._variables.flag("app_helm_split"),
        }
        if not self.is_stack:
            by_name = text("app_helm_chart_name") or self.name
            options["chart"] = text("app_helm_chart") or (by_name if further.get("manifests") is None else None)
            options["version"] = text("app_helm_chart_version")
        words = self._extra_args()
        # As an option, the role's default gives way to the user's timeout.
        if words and self._variables.is_default("helm_extra_install_options"):
            options["timeout"], words = words[-1], []
        options.update(further)
        if record := self._variables.mapping("app_record"):
            options["record"] = {**further["record"], **record} if isinstance(further.get("record"), dict) else record
        if self._variables.get("app_only") is not None:  # it comes from the command line, so it wins
            options["only"] = self._variables.get("app_only")
        elif "app_only" in self._variables.raw and self.state == "absent":
            raise Failure("app_only is empty, so every release would be removed. Name some, or write app_only='*'.")
        options["extra_args"] = [*words, *_words("app_helm_options.extra_args", further.get("extra_args"))] or None
        return self._with_allowed_deletes(
            {option: value for option, value in options.items() if value is not None}, always=True
        )

    def _with_allowed_deletes(self, options: Options, always: bool = False) -> Options:
        """A release's or a subchart's own list replaces the default, so app_allow_deletes adds to each."""
        added, result = self._allowed_deletes, dict(options)
        if added and (always or options.get("allow_deletes") is not None):
            result["allow_deletes"] = [*_entries("allow_deletes", options.get("allow_deletes")), *added]
        if added and isinstance(options.get("split_options"), dict):
            result["split_options"] = {
                subchart: self._with_allowed_deletes(own) if isinstance(own, dict) else own
                for subchart, own in options["split_options"].items()
            }
        return result

    @cached_property
    def _allowed_deletes(self) -> list[str]:
        return _entries("app_allow_deletes", self._variables.get("app_allow_deletes"))

    def _extra_args(self) -> list[str]:
        words = []
        for index, entry in enumerate(self._variables.items("helm_extra_install_options")):
            name = f"helm_extra_install_options[{index}]"
            if not isinstance(entry, dict) or "opt" not in entry:
                raise Failure(f"{name} has no key opt. Write it like {{opt: '--timeout 600s'}}.")
            words += _words(name, entry["opt"])
        return words

    @cached_property
    def _releases(self) -> list[Options]:
        releases = []
        for release in self.configuration.releases:
            given = {option: value for option, value in release.items() if value is not None}
            by_name = {} if "manifests" in {**self._shared, **given} else {"chart": release["name"]}
            releases.append(self._with_allowed_deletes({**by_name, **given}))
        return releases

    def _with_layout(self, release: Options) -> Options:
        if "split" in release:
            return release
        plugins = self._variables.controller_path("app_helm_plugins_directory", required=False)
        shipped = plugins is not None and (plugins / "deploy").is_dir()
        return with_notes({"keep_layout": True, **release, "split": shipped}, split_like_plugin=self.state == "present")

    def _located(self, release: Options) -> Options:
        """A chart with a bare name is looked for among the uploaded ones first. Only the module can see those."""
        name, merged = str(release.get("chart") or ""), {**self._shared, **release}
        if not name or "/" in name or merged.get("repo_url") or merged.get("chart_tree"):
            return release
        # Even to remove a release: only the chart can tell which releases ONAP's plugin made beside it.
        tree = (
            self.charts_folder if self.is_deployed(release) else self._variables.text("app_helm_charts_infra_directory")
        )
        otherwise = self._other_source(release, name)
        located = {**release, "chart_tree": tree}
        return with_notes(located, unless_uploaded=otherwise) if tree and otherwise else located

    def _other_source(self, release: Options, name: str) -> Options | str | None:
        """Return the options for a chart that is not among the uploaded ones, or the message that refuses it."""
        text = self._variables.text
        if text("helm_repository_url"):
            return {"chart_tree": None, "repo_url": text("helm_repository_url")}
        if text("helm_repository_name") not in (None, "local"):
            # Helm has stored that repository's login, so a stack's default one is not meant for it.
            login = {option: release.get(option) for option in ("repo_username", "repo_password")}
            return {"chart_tree": None, "chart": f"{text('helm_repository_name')}/{name}", **login}
        if {**self._shared, **release}.get("bundle") and "application_bundling" not in self._variables.raw:
            return {"chart_tree": None}
        if not self.is_deployed(release):
            return None
        return (
            f'No chart named "{name}" is in {self.charts_folder} on the target. Put it in '
            f'"{text("app_helm_charts_install_directory")}" on the controller (app_helm_charts_install_directory), '
            "or set app_helm_chart_name, app_helm_chart or helm_repository_url."
        )


def _entries(name: str, value: Any) -> list[str]:
    """-e gives a text, also for a list."""
    if isinstance(value, str):
        text = value.strip()
        return re.findall(r"[^\s,'\"]+", text[1:-1] if text.startswith("[") and text.endswith("]") else text)
    if value is None or isinstance(value, list):
        return [str(each) for each in value or ()]
    raise Failure(f"{name} is not a list. Write it like [PersistentVolumeClaim/data].")


def _words(name: str, value: Any) -> list[str]:
    try:
        return [str(word) for word in value] if isinstance(value, list) else shlex.split(str(value or ""))
    except ValueError as error:
        raise Failure(f"{name} cannot be split into words: {error}. Quote it as for a shell.") from None
