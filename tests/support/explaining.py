"""Runs the code of values_info in this process, which costs less than a module run."""

import base64
import json

from ansible_collections.chartlayers.helm.plugins.module_utils._ansible.entry import Task
from ansible_collections.chartlayers.helm.plugins.module_utils._helm.client import Helm
from ansible_collections.chartlayers.helm.plugins.modules.values_info import OPTIONS, values_info

SEEN = {"templates/seen.yaml": "seen: {{ toJson .Values | b64enc }}"}


def explained(helm, chart, **options):
    defaults = {name: option.get("default") for name, option in OPTIONS.items()}
    with Helm(str(helm.path)) as client:
        client.runner.environment = dict(helm.env)
        client.version = tuple(map(int, helm.version.split(".")[:2]))
        return values_info(Task({**defaults, "chart": str(chart), **options}, client, print))


def write_files(folder, texts, encoding="utf-8"):
    paths = [folder / f"{number}.yaml" for number in range(1, len(texts) + 1)]
    for path, text in zip(paths, texts):
        path.write_bytes(text.encode(encoding))
    return [str(path) for path in paths]


def leaves(values, prefix=""):
    found = {}
    for key, value in values.items():
        found.update(leaves(value, f"{prefix}{key}.") if isinstance(value, dict) and value else {prefix + key: value})
    return found


def seen_by_helm(helm, chart, *flags):
    """`.Values` of a chart that has the template `SEEN`. None of our code takes part."""
    output = helm.run("template", chart, *flags).stdout
    return json.loads(base64.b64decode(output.rpartition("seen: ")[2]))
