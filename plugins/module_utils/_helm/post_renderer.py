"""Runs a post-renderer that is a program, as Helm 3 would. Helm 4 runs only plugins."""

from __future__ import annotations

import os
import shutil
from collections.abc import Sequence

from .._base.process import find_program
from .._model.manifest import Document, join, objects_of, parse
from .client import Helm, HelmFailure
from .traits import Trait


def split_post_renderer(flags: Sequence[str]) -> tuple[list[str], list[str]]:
    """Returns the post-renderer's command, which is empty if there is none, and the other flags."""
    program, arguments, others, words = [], [], [], iter(flags)
    for word in words:
        flag, equals, value = word.partition("=")
        if flag == "--post-renderer":
            program = [value]
        elif flag == "--post-renderer-args":
            arguments.append(value if equals else next(words, ""))
        else:
            others.append(word)
    return program and [*program, *arguments], others


def is_plugin(name: str, helm: Helm) -> bool:
    """On Helm 4 a bare name is a plugin's, unless there is only a program of that name."""
    if os.sep in name or not helm.has(Trait.POST_RENDERER_PLUGINS):
        return False
    if not shutil.which(name):
        return True
    listing = helm.once("plugins", lambda: helm.run("plugin", "list").stdout)
    return any(line.split()[:1] == [name] and "postrenderer" in line for line in listing.splitlines())


def post_render(documents: list[Document], command: list[str], chart: str, helm: Helm) -> list[Document]:
    """Helm 3 shows the program neither hooks nor crds/."""
    hidden = [each for each in documents if each.hooks or each.in_crds_folder]
    shown = [each for each in documents if not (each.hooks or each.in_crds_folder)]
    name, *arguments = map(helm.files.path, command)
    output = helm.runner.run(
        [find_program("the post-renderer", name, "post_renderer"), *arguments], given=join(shown).encode()
    )
    if output.status:
        raise HelmFailure(f"The post-renderer ended with status {output.status}: {output.stderr.strip()}")
    result = parse(output.stdout, f"{chart}/templates/post-rendered.yaml")
    refuse_empty_output(shown, result, output.stderr)
    return [*result, *hidden]


def refuse_empty_output(given: list[Document], result: list[Document], stderr: str = "") -> None:
    """A pipeline ends with status 0 although its first command failed. Helm would then delete every object."""
    if objects_of(given) and not objects_of(result):
        said = f" It said: {stderr.strip()}" if stderr.strip() else ""
        raise HelmFailure(
            "The post-renderer produced empty output, which would leave the release without objects. "
            f"Make it print the objects that it is given.{said}"
        )
