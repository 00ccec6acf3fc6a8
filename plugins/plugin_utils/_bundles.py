"""Joins what the playbook `bundle` has noted for each host. A task's result would show the releases' values."""

from __future__ import annotations

import json
import os
from typing import Any

from ansible.module_utils.common.validation import check_type_list

from ..module_utils._ansible.controller import with_notes
from ..module_utils._base.errors import Failure
from ._inventory.variables import Variables
from ._journal import private_file

_ADDING_UP = ("releases", "secret_values", "extra_images", "registries", "platforms")


def bundle_of_play(variables: Variables) -> dict[str, Any]:
    """Return the dest, the releases and the other options of bundle_build."""
    files = [private_file(["bundle", host]) for host in variables.raw["ansible_play_hosts_all"]]
    if not all(each.exists() for each in files):
        raise Failure("The hosts' releases have not been noted. Run the playbook chartlayers.helm.bundle.")
    options = _for_all([json.loads(each.read_bytes()) for each in files])
    # The module would start a relative path in the playbook's folder, which is inside this collection.
    paths = {name: options.get(name) for name in ("dest", "base")}
    options.update({name: os.path.abspath(os.path.expanduser(path)) for name, path in paths.items() if path})
    helm = os.path.join(variables.text("helm_bin_dir") or "/nowhere", "helm")  # it is meant for the site
    if os.path.isfile(helm):
        options.setdefault("binary_path", helm)
    dest, releases = options.pop("dest"), options.pop("releases")
    return {"dest": dest, "releases": releases, "options": with_notes(options, briefed=True)}


def _for_all(hosts: list[dict[str, Any]]) -> dict[str, Any]:
    """Return the options of a bundle that serves each of the hosts."""
    options: dict[str, Any] = {}
    for name in sorted({name for host in hosts for name in host}):
        given = [host.get(name) for host in hosts]
        if name in _ADDING_UP:
            options[name] = [item for each in given for item in check_type_list(each or [])]
        elif given.count(given[0]) == len(given):
            options[name] = given[0]
        else:
            variable = "app_bundle" if name == "dest" else f"app_bundle_options.{name}"
            raise Failure(f"The hosts differ in {variable}. Give one for all with -e, or build for each with --limit.")
    takes_all = not all(host.get("platforms") for host in hosts)
    return {**options, "platforms": [] if takes_all else sorted(set(options["platforms"]))}
