"""Says what a host's application is: its names, its state, its releases, and which of them a run works on."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

from ansible.module_utils.parsing.convert_bool import BOOLEANS_FALSE

from ...module_utils._base.errors import Failure
from ...module_utils._stack.selectors import selects
from .configuration import Configuration, Options
from .lock_file import LockFile, LockFolders
from .own_roles import own_role
from .role_options import entry_options, shared_options
from .selection import selected_in, selectors_in
from .variables import Variables


class Application:
    """Each part is read only when it is asked for, so a playbook fails only on the variables that it needs."""

    def __init__(self, variables: Variables) -> None:
        self.variables = variables
        self.name = variables.text("app_name") or ""
        if not self.name:
            raise Failure("app_name is not set. Name the application in the inventory, or with -e app_name=NAME.")
        self.release_name = variables.text("app_helm_release_name") or self.name
        self.state = variables.text("app_state") or "present"
        if self.state not in ("present", "absent"):
            raise Failure(f'app_state is "{self.state}". Write present or absent.')
        self.configuration = Configuration(variables)
        self.is_stack = self.configuration.is_stack

    @cached_property
    def shared(self) -> Options:
        return shared_options(self.variables, self.configuration, self.name, self.state)

    @cached_property
    def releases(self) -> list[Options]:
        """Return each release's own options. A single release has only its name, since all its options are `shared`."""
        if not self.is_stack:
            return [{"name": self.release_name}]
        return [entry_options(self.variables, each, self.shared) for each in self.configuration.releases]

    @property
    def charts_folder(self) -> str:
        return self.variables.target_path("app_helm_charts_infra_directory")

    @property
    def generates_file(self) -> bool:
        return not (self.variables.flag("app_skip_helm_override") or own_role("override", self.variables))

    @cached_property
    def lock(self) -> LockFile | None:
        return LockFolders(self.variables).open()

    def is_deployed(self, release: Options) -> bool:
        """The chart and the files of any other release need not exist."""
        return self.is_enabled(release) and "absent" not in (self.state, release.get("state"))

    def is_enabled(self, release: Options) -> bool:
        return str({**self.shared, **release}.get("enabled")).strip().lower() not in BOOLEANS_FALSE

    @cached_property
    def only(self) -> list[str] | None:
        return selectors_in(self.shared.get("only"))

    def selected_releases(self) -> list[Options]:
        return selected_in(self.releases, self.shared, self.only) if self.is_stack else self.releases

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
