"""Renders a chart without installing it."""

from __future__ import annotations

import re
import shutil
from collections.abc import Sequence
from pathlib import Path

from .._base.errors import Failure
from .._base.text import quoted_lines
from .._model.chart import Chart
from .._model.download_flags import split_download_flags
from .._model.layers import Layer, Values
from .._model.manifest import Document, parse
from .._model.policy import HelmOptions
from .._secrets.given import declared_secrets, given_secrets
from .._secrets.secrecy import secret_leaves
from .._secrets.secrets import Secrets
from .._secrets.stand_ins import stand_in, with_stand_ins, without_differing_words
from .client import Helm, HelmFailure
from .post_renderer import is_plugin, post_render, split_post_renderer
from .traits import Trait
from .value_flags import value_flags

_CRD_HOOK = re.compile(rb"""(helm\.sh/hook["']?\s*[:"' ][^\n]*?)crd-install""")


def chart_path(chart: Chart, helm: Helm) -> str:
    """Returns a private copy for Helm. The user's own may have changed since it was fingerprinted."""

    def write() -> str:
        folder = helm.workspace.folder()
        for name, content in (chart.package or {}).items():
            (folder / name).write_bytes(content)
        return str(folder / next(iter(chart.package)) if chart.package else write_chart(chart, folder))

    return helm.once(("written", chart if chart.package else chart.digest), write)


def write_chart(chart: Chart, folder: Path) -> Path:
    # The rules of .helmignore have been applied. Left in, they would also hit subcharts that came from archives.
    files = {folder / path: content for path, content in chart.paths() if path != ".helmignore"}
    for parent in {path.parent for path in files}:
        parent.mkdir(parents=True, exist_ok=True)
    for path, content in files.items():
        path.write_bytes(content)
    return folder


def show_crd_hooks(chart: Chart) -> Chart:
    """Helm drops crd-install hooks while it renders. As pre-install hooks they come through."""
    return chart.edit_templates(
        lambda _path, text: _CRD_HOOK.sub(rb"\1pre-install", text) if b"crd-install" in text else text
    )


def install_flags(options: HelmOptions, helm: Helm, rendered: bool = False) -> list[str]:
    """Returns the flags that `template`, `install` and `upgrade` share. A `rendered` chart is post-rendered too."""
    # We mark the adopted objects ourselves, so an older Helm needs no flag for that.
    adopts = options.take_ownership and helm.has(Trait.TAKE_OWNERSHIP_FLAG)
    switches = {"--take-ownership": adopts, "--skip-schema-validation": options.skip_schema_validation}
    flags = [flag for flag, wanted in switches.items() if wanted]
    flags += [f"--post-renderer={options.post_renderer}"] if options.post_renderer and not rendered else []
    others = split_download_flags(options.extra_args)[1]
    if helm.has(Trait.SERVER_SIDE_APPLY):
        return [*flags, *others]
    if "--server-side=true" in others:
        raise Failure("Server-side apply needs Helm 4. Install that, or leave server_side out.")
    return [*flags, *(word for word in others if word != "--server-side=false")]


def render(
    chart: Chart,
    values: Values,
    helm: Helm,
    name: str = "release-name",
    namespace: str = "default",
    flags: Sequence[str] = (),
    live: bool = False,
) -> list[Document]:
    """Objects, hooks and crds/. With `live`, `lookup` and `.Capabilities` see the cluster; otherwise none is needed."""
    folder = helm.workspace.folder()
    program, other_flags = split_post_renderer(flags)
    if program and is_plugin(program[0], helm):
        program = []
    else:
        flags = other_flags
    arguments = ["template", name, chart_path(chart, helm), "--namespace", namespace, "--include-crds", *flags]
    if live:
        arguments += (
            ["--dry-run=server"] if helm.has(Trait.DRY_RUN_ASKS_CLUSTER) else ["--dry-run=server", "--validate"]
        )
    # Output that goes to a folder is not checked against the cluster's kinds, so a chart renders before its CRDs
    # exist. A post-renderer that is a program is ours to run, since Helm 3 skips it then and Helm 4 takes none.
    arguments += ["--output-dir", str(folder)]
    try:
        output = helm.run(*arguments, *value_flags(values, helm))
    except HelmFailure as error:
        message = _without_secrets(str(error), arguments, values, helm)
        raise HelmFailure(f'Chart "{chart.name}" does not render: {quoted_lines(message)}') from None
    if re.search("skipping unknown hook.*crd-install", output.stderr):
        raise Failure(
            f'Chart "{chart.name}" computes a crd-install hook, which Helm would drop. '
            'Write "helm.sh/hook: crd-install" in the template itself, or change the value to pre-install.'
        )
    files = sorted(str(path) for path in folder.rglob("*") if path.is_file())
    texts = [(folder / path).read_bytes().decode(errors="replace") for path in files]
    shutil.rmtree(folder)
    documents = [document for text in texts for document in parse(text)]
    return post_render(documents, program, chart.name, helm) if program else documents


def _without_secrets(error: str, arguments: list[str], values: Values, helm: Helm) -> str:
    """An error may quote a mere part of a secret, as YAML's "unknown anchor" does. Stand-ins show which words."""
    merged, message = values.merged(helm.major), given_secrets(values).mask_text(error)
    secrets = {**dict(secret_leaves(merged)), **declared_secrets(values)}
    try:
        if secrets:
            other = Values((Layer.inline("values", with_stand_ins(merged, secrets)),))
            helm.run(*arguments, *value_flags(other, helm))
    except HelmFailure as twin:
        stand_ins = Secrets(str(stand_in(each)) for each in secrets.values())
        return without_differing_words(message, stand_ins.mask_text(str(twin)))
    return message
