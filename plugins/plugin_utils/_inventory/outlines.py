"""Says where an application's releases are, for the playbooks that need no chart and no values."""

from __future__ import annotations

from ...module_utils._ansible.options import BINARY, CLUSTER
from .application import Application
from .configuration import Options


def places(application: Application) -> list[tuple[str, Options]]:
    """Return each release's name, with the options by which release_info finds it."""
    wanted = ("namespace", "namespace_labels", "drift_ignore", *BINARY, *CLUSTER)
    merged = ({**application.shared, **each} for each in application.selected_releases())
    return [(str(each["name"]), {key: each[key] for key in wanted if each.get(key) is not None}) for each in merged]


def distinct_places(application: Application) -> list[Options]:
    """A split umbrella's releases are known by their label, so each namespace is read whole, and once."""
    found = [options for _, options in places(application)]
    return [each for index, each in enumerate(found) if each not in found[:index]]


def idle_stack(application: Application) -> Options:
    """Return the options of a helm_stack that knows its releases, but not their charts and values."""
    return outline(application) if application.is_stack else {}


def outline(application: Application) -> Options:
    """Return the cluster, and the names and namespaces of the releases. Only a stack has a `name` of its own."""
    placing, shared = ("name", "namespace", "enabled", "extra_args"), application.shared
    return {
        **{option: shared[option] for option in ("instance", *BINARY, *CLUSTER) if option in shared},
        **({"name": application.release_name} if application.is_stack else {}),
        "defaults": {option: shared[option] for option in placing if option in shared},
        "releases": [{option: each[option] for option in placing if option in each} for each in application.releases],
    }
