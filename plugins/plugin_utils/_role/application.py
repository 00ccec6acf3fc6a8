"""What the variables of the role `application` ask of helm_install or helm_stack."""

from __future__ import annotations

import os
import shlex
from collections.abc import Mapping
from functools import cached_property
from typing import Any

from ...module_utils._ansible.options import BINARY, CLUSTER, RELEASE
from ...module_utils._errors import Failure
from ...module_utils._role.stage import staged
from .layers import layer_names
from .variables import Variables
from .vault import vault_texts

Options = dict[str, Any]

_OWN_VARIABLE = {
    "name": "app_helm_release_name",
    "chart": "app_helm_chart",
    "override_files": "helm_override_files",
    "state": "app_state",
}
# A user's alias must replace the option that we set, not stand beside it.
_ALIASES = {alias: name for name, option in {**RELEASE, **CLUSTER}.items() for alias in option.get("aliases", ())}
_WITH_VALUES = ("app_helm_options", "app_releases", "helm_extra_install_options")
_OF_THE_STACK = ("name", "state", "parallel", "only", "prune", "checksums", *BINARY, *CLUSTER)
_PATHS = ("chart", "chart_tree", "profile", "extra_args", "umbrella_files", "set_values", "repo_ca_file")


class Application:
    def __init__(self, variables: Variables) -> None:
        self._variables = variables
        self.name = variables.text("app_name")
        if not self.name:
            raise Failure("app_name is not set. Name the application in the inventory, or with -e app_name=NAME.")
        self.state = variables.text("app_state") or "present"
        if self.state not in ("present", "absent"):
            raise Failure(f'app_state is "{self.state}". Write present or absent.')
        self.is_stack = variables.get("app_releases") is not None
        self.module = "chartlayers.helm.helm_stack" if self.is_stack else "chartlayers.helm.helm_install"

    @property
    def vault_secrets(self) -> frozenset[str]:
        """The plain text of every vault value that can reach Helm."""
        raw = self._variables.raw
        return vault_texts([raw.get(name) for name in (*_WITH_VALUES, *layer_names(self._variables))], raw)

    @property
    def charts_folder(self) -> str:
        return self._variables.target_path("app_helm_charts_infra_directory")

    @property
    def file_lists(self) -> list[dict[str, Any]]:
        """For the survey to expand: the application's list, then each release's."""
        misspelt = "helm_overide_files" in self._variables.raw and self._variables.is_default("helm_override_files")
        name = "helm_overide_files" if misspelt else "helm_override_files"
        files = self._variables.get(name)
        single = isinstance(files, str) and not files.startswith("[")  # from -e helm_override_files=/a.yaml
        lists = {name: [files] if single else self._variables.items(name)}
        for index, release in enumerate(self._releases):
            files = release.get("override_files") or []
            lists[f"app_releases[{index}].override_files"] = files if isinstance(files, list) else [files]
        return [{"option": option, "files": files} for option, files in lists.items()]

    @property
    def chart_names(self) -> list[str]:
        """For the survey to look for among the uploaded charts."""
        return sorted({name for name in map(self._chart_name, self._releases or [self._shared]) if name})

    def options(self, survey: Mapping[str, Any]) -> Options:
        """For `module`. `survey` is what the task that surveys the target registered; its stage stands in the paths."""
        shared = dict(self._shared)
        if self.state == "present":
            shared["checksums"] = {**survey["checksums"], **shared.get("checksums", {})}
        if not self.is_stack:
            shared = {**self._layout(survey), **shared}
            if self.state == "present":
                shared = {**self._locate(shared, survey), "override_files": survey["lists"][0]}
            return shared
        stack = {key: shared.pop(key) for key in _OF_THE_STACK if key in shared}
        releases = self._releases
        if self.state == "present":
            shared = _staged_paths(shared, survey)
            releases = [self._locate(release, survey) for release in releases]
            for release, files in zip(releases, survey["lists"][1:], strict=True):
                release["override_files"] = files
                release["umbrella_files"] = [*(release.get("umbrella_files") or ()), *survey["lists"][0]]
        return {**stack, "defaults": shared, "releases": releases}

    @cached_property
    def _shared(self) -> Options:
        text, further = self._variables.text, _canonical(self._variables.mapping("app_helm_options"))
        for option in sorted(further.keys() & _OWN_VARIABLE.keys()):
            raise Failure(f"app_helm_options holds {option}, which the role sets. Use {_OWN_VARIABLE[option]} instead.")
        programs = text("helm_bin_dir")
        options = {
            "name": text("app_helm_release_name") or self.name,
            "namespace": text("app_kubernetes_namespace") or self.name,
            "create_namespace": True,
            "state": self.state,
            "binary_path": programs and os.path.join(programs, "helm"),
            "kubeconfig": self._variables.get("app_kubeconfig"),
            "context": text("app_kube_context"),
            "profile": text("app_helm_profile"),
            "split": self._variables.flag("app_helm_split"),
        }
        if not self.is_stack:
            options["chart"] = text("app_helm_chart") or text("app_helm_chart_name") or self.name
            options["version"] = text("app_helm_chart_version")
        words = self._extra_args()
        if self._variables.is_default("helm_extra_install_options"):  # as an option, it gives way to the user's timeout
            options["timeout"], words = words[-1], []
        options.update(further)
        options["extra_args"] = [*words, *_words("app_helm_options.extra_args", further.get("extra_args"))] or None
        return {option: value for option, value in options.items() if value is not None}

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
        for index, entry in enumerate(self._variables.items("app_releases")):
            if not isinstance(entry, dict) or not (release := _canonical(entry)).get("name"):
                raise Failure(f"app_releases[{index}] has no name. Write it like {{name: web, chart: nginx}}.")
            releases.append({"chart": release["name"], **release})
        return releases

    def _layout(self, survey: Mapping[str, Any]) -> Options:
        if "split" in self._shared:
            return {}
        plugins = self._variables.controller_path("app_helm_plugins_directory", required=False)
        shipped = plugins is not None and (plugins / "deploy").is_dir()
        return {"keep_layout": True, "split": shipped or bool(survey.get("deploy_plugin"))}

    def _chart_name(self, release: Options) -> str | None:
        """None if the release already says where its chart is."""
        chart = str(release.get("chart") or "")
        placed = any({**self._shared, **release}.get(option) for option in ("repo_url", "chart_tree"))
        return None if placed or "/" in chart else chart

    def _locate(self, release: Options, survey: Mapping[str, Any]) -> Options:
        name, text = self._chart_name(release), self._variables.text
        source: Options
        if name is None:
            source = {}
        elif name in survey["charts"]:
            source = {"chart_tree": self.charts_folder}
        elif text("helm_repository_url"):
            source = {"repo_url": text("helm_repository_url")}
        elif text("helm_repository_name") not in (None, "local"):
            source = {"chart": f"{text('helm_repository_name')}/{name}"}
        else:
            raise Failure(
                f'No chart named "{name}" is in {self.charts_folder} on the target. Put it in '
                f'"{text("app_helm_charts_install_directory")}" on the controller (app_helm_charts_install_directory), '
                "or set app_helm_chart_name, app_helm_chart or helm_repository_url."
            )
        return _staged_paths({**release, **source}, survey)


def _canonical(options: Options) -> Options:
    return {_ALIASES.get(option, option): value for option, value in options.items()}


def _words(name: str, value: Any) -> list[str]:
    try:
        return [str(word) for word in value] if isinstance(value, list) else shlex.split(str(value or ""))
    except ValueError as error:
        raise Failure(f"{name} cannot be split into words: {error}. Quote it as for a shell.") from None


def _staged_paths(options: Options, survey: Mapping[str, Any]) -> Options:
    def move(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: move(item) for key, item in value.items()}
        if isinstance(value, list):
            return [move(item) for item in value]
        if not isinstance(value, str):
            return value
        flag, equals, path = ("", "", value) if value.startswith("/") else value.partition("=")
        return flag + equals + staged(path, survey["stage"], survey["staged"])

    return {option: move(value) if option in _PATHS else value for option, value in options.items()}
