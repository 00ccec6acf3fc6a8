"""Renders a chart without installing it."""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Sequence
from pathlib import Path

from .._chart.model import Chart
from .._errors import Failure
from .._system.workbench import Workbench
from .._values.layers import Values
from .client import HelmFailure
from .manifest import Document, parse

_CRD_HOOK = re.compile(rb"""(helm\.sh/hook["']?\s*[:"' ][^\n]*?)crd-install""")


def chart_path(chart: Chart, bench: Workbench) -> str:
    """Returns a private copy for Helm. The user's own may have changed since it was fingerprinted."""

    def write() -> str:
        folder = bench.workspace.folder()
        for name, content in (chart.package or {}).items():
            (folder / name).write_bytes(content)
        return str(folder / next(iter(chart.package)) if chart.package else chart.write(folder))

    return bench.once(("written", chart if chart.package else chart.digest), write)


def value_flags(values: Values, bench: Workbench) -> list[str]:
    """Returns flags that name private copies. Each ends with its original's path, for Helm's messages."""

    def copy(path: str, content: bytes) -> str:
        def write() -> str:
            target = Path(f"{bench.workspace.folder()}/{os.path.normpath(f'/{path}').lstrip('/')}")
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(content)
            return str(target)

        return bench.once(("copy", path, content), write)

    flags = []
    for layer in values.layers:
        path = copy(layer.path or "values.yaml", layer.text)
        # Helm reads the argument of -f as a line of CSV.
        flags += ["-f", '"' + path.replace('"', '""') + '"' if re.search('[,"\r\n]', path) else path]
    for setting in values.settings:
        flags += [setting.flag, setting.with_copies(copy)]
    return flags


def show_crd_hooks(chart: Chart) -> Chart:
    """Helm drops crd-install hooks while it renders. As pre-install hooks they come through."""
    return chart.edit_templates(
        lambda _path, text: _CRD_HOOK.sub(rb"\1pre-install", text) if b"crd-install" in text else text
    )


def render(
    chart: Chart,
    values: Values,
    bench: Workbench,
    name: str = "release-name",
    namespace: str = "default",
    flags: Sequence[str] = (),
    live: bool = False,
) -> list[Document]:
    """Objects, hooks and crds/. With `live`, `lookup` and `.Capabilities` see the cluster; otherwise none is needed."""
    folder = bench.workspace.folder()
    arguments = ["template", name, chart_path(chart, bench), "--namespace", namespace, "--include-crds", *flags]
    if live:
        arguments += ["--dry-run=server", *(["--validate"] if bench.helm.major == 3 else [])]
    # Output that goes to a folder is not checked against the cluster's kinds, so a chart renders before its CRDs
    # exist. It also bypasses Helm 3's post-renderer, which must see it.
    if not any(flag.startswith("--post-renderer") for flag in flags):
        arguments += ["--output-dir", str(folder)]
    try:
        output = bench.helm.run(*arguments, *value_flags(values, bench))
    except HelmFailure as error:
        raise HelmFailure(f'Chart "{chart.name}" does not render: {values.redactor.scrub(str(error))}') from None
    if re.search("skipping unknown hook.*crd-install", output.stderr):
        raise Failure(
            f'Chart "{chart.name}" computes a crd-install hook, which Helm would drop. '
            'Write "helm.sh/hook: crd-install" in the template itself, or change the value to pre-install.'
        )
    if "--output-dir" not in arguments:
        return parse(output.stdout)
    files = sorted(str(path) for path in folder.rglob("*") if path.is_file())
    texts = [(folder / path).read_bytes().decode(errors="replace") for path in files]
    shutil.rmtree(folder)
    return [document for text in texts for document in parse(text)]
