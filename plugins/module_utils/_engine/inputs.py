"""Turns a task's chart and values options into a chart in memory and an ordered list of layers."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from .._chart.load import load_chart
from .._chart.model import Chart
from .._errors import Failure, gather
from .._helm.pull import Access, pull
from .._system.workbench import Workbench
from .._umbrella.build import build_chart
from .._values.layers import Layer, Values
from .._values.settings import Setting


@dataclass(frozen=True)
class Inputs:
    chart: Chart  # with the profile's files in it
    values: Values


def read_inputs(options: Mapping[str, Any], bench: Workbench) -> Inputs:
    """`options` holds the groups CHART and VALUES of `_ansible.options`."""
    paths = enumerate(options["override_files"] or ())
    steps: list[Callable[[], Any]] = [partial(_read, path, f"override_files[{index}]", bench) for index, path in paths]
    steps.append(partial(_find_chart, options, bench))
    *layers, chart = gather(steps)
    if options["profile"]:
        from .._chart.profile import apply_profile

        chart, profile_values = apply_profile(os.path.expanduser(options["profile"]), chart)
        layers.insert(0, profile_values)
    for index, path in enumerate(options.get("umbrella_files") or ()):
        whole = _read(path, f"umbrella_files[{index}]", bench)
        refuse_vault(whole)
        layers.append(whole.section(options["name"]))
    if options["values"]:
        layers.append(Layer.inline("values", options["values"]))
    settings = tuple(Setting(entry["value_type"], entry["value"]) for entry in options["set_values"] or ())
    return Inputs(chart, Values(tuple(layers), settings))


def _read(path: str, option: str, bench: Workbench) -> Layer:
    layer = bench.once(("file", path), lambda: Layer.from_file(path, option))
    layer.documents(3)  # parsed now, so that all broken files are reported together
    return layer


def refuse_vault(layer: Layer) -> None:
    for line in layer.vault_lines:
        raise Failure(
            f"{layer.name}, line {line}: Helm would deploy this !vault value as ciphertext. "
            'Move it to the inventory, under "override", or pass it in "values".'
        )


def repository_access(options: Mapping[str, Any]) -> Access:
    return Access(
        username=options["repo_username"],
        password=options["repo_password"],
        ca_file=options["repo_ca_file"],
        insecure=options["insecure_skip_tls_verify"],
        plain_http=options["plain_http"],
        pass_credentials=options["pass_credentials"],
    )


def _find_chart(options: Mapping[str, Any], bench: Workbench) -> Chart:
    if not options["chart"]:
        raise Failure("chart is missing. Give a folder, an archive, repo/name, a URL or an oci:// reference.")
    reference, version, repo_url = os.path.expanduser(options["chart"]), options["version"], options["repo_url"]
    if options["chart_tree"]:
        return build_chart(os.path.expanduser(options["chart_tree"]), reference, version, bench)
    if not repo_url and os.path.exists(reference):
        chart = bench.once(("chart", reference), lambda: load_chart(reference))
        unbuilt = options.get("dependency_update") and os.path.isdir(reference)
        return build_chart(reference, chart.name, chart.version, bench) if unbuilt else chart
    if not repo_url and "://" not in reference and (reference.count("/") != 1 or reference.startswith(("/", "."))):
        raise Failure(
            f'Chart "{reference}" does not exist on the target. Correct the path, or for a chart in a repository '
            "write repo/name or set repo_url."
        )
    source = (reference, version, repo_url, repository_access(options))
    return bench.once(source, lambda: load_chart(str(pull(*source, bench))))
