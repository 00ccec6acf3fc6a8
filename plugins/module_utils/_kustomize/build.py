"""Has the kustomize inside kubectl apply one patch to each of some objects.

We write the whole kustomization, and it names one file of ours. So nothing that a user or a chart writes can make
kustomize read another file or the network.
"""

from __future__ import annotations

import re
import shutil
from collections.abc import Sequence
from typing import Any, NamedTuple

from .._base.errors import Failure
from .._base.yaml.reader import read_stream
from .._base.yaml.writer import write_document
from .._helm.client import Helm
from .._model.manifest import Object, dig, group_of, hook_name, is_custom, name_of
from .._model.object_patch import Patch
from .aliases import Aliases
from .excerpts import Excerpts, passed_over

# kustomize has no schema for this kind, so it merges maps and replaces lists, as for any custom resource.
_NEUTRAL = {"apiVersion": "chartlayers.helm/v1", "kind": "Patched"}
_INSIDE = "chartlayersObject"
# It knows how the lists of a pod merge only under the APIs that it has a schema for.
_WITH_SCHEMA = {
    **dict.fromkeys(("Deployment", "DaemonSet", "ReplicaSet", "StatefulSet"), "apps/v1"),
    "CronJob": "batch/v1",
}
_IDENTITY = ("name", "namespace")


class Job(NamedTuple):
    item: Object
    patch: Patch

    def failure(self, cause: str) -> Failure:
        return Failure(f"{self.patch.label} does not apply to {self.item.get('kind')} {hook_name(self.item)}: {cause}.")


class _Refused(Failure):
    """These are kustomize's words, which do not say which patch or object they are about."""


def build(jobs: Sequence[Job], helm: Helm) -> list[Object | None]:
    """Returns each job's patched object, or None if the patch deletes it."""
    try:
        return _Build(jobs).run(helm)
    except _Refused as error:
        if len(jobs) == 1:
            raise jobs[0].failure(f"{error}. Correct the patch, or narrow its target") from None
    half = len(jobs) // 2
    return [*build(jobs[:half], helm), *build(jobs[half:], helm)]


class _Build:
    """Each object goes by a number, since hooks may share a name or have none."""

    def __init__(self, jobs: Sequence[Job]) -> None:
        self._aliases = Aliases()
        self._excerpts = Excerpts(self._aliases)
        self._patches = {patch: f"patch-{n}" for n, patch in enumerate(dict.fromkeys(each.patch for each in jobs))}
        self._jobs = {f"{self._patches[job.patch]}-object-{n}": job for n, job in enumerate(jobs)}

    def run(self, helm: Helm) -> list[Object | None]:
        patches = [
            {"target": {"name": f"{name}-object-.*"}, "patch": write_document(self._patch(patch))}
            for patch, name in self._patches.items()
        ]
        folder = helm.workspace.folder()
        resources = (write_document(self._resource(name, job)) for name, job in self._jobs.items())
        (folder / "objects.yaml").write_text("---\n".join(resources), "utf-8")
        (folder / "kustomization.yaml").write_text(write_document({"resources": ["objects.yaml"], "patches": patches}))
        output = helm.runner.run([helm.kubectl, "kustomize", str(folder)])
        shutil.rmtree(folder)
        if output.status:
            raise _Refused(self._cause(output.stderr) or f"kubectl kustomize ended with status {output.status}")
        built = {name_of(each): each for each in read_stream(output.stdout, "What kustomize built").documents if each}
        return [self._result(built[name], job) if name in built else None for name, job in self._jobs.items()]

    def _patch(self, patch: Patch) -> Any:
        if isinstance(patch.body, dict):
            return _named(self._excerpts.of_patch(patch.body), _NEUTRAL, "any")
        operations = []
        for operation in patch.body:
            aliased = dict(operation)
            for key in operation.keys() & {"from", "path"}:
                aliased[key] = f"/{_INSIDE}{self._aliases.pointer(operation[key])}"
            if "value" in operation:
                aliased["value"] = self._aliases.tree(operation["value"])
            operations.append(aliased)
        return operations

    def _resource(self, name: str, job: Job) -> Object:
        item, kind = job.item, str(job.item.get("kind"))
        if isinstance(job.patch.body, list):  # inside another object, its name and annotations are plain data
            return _named({_INSIDE: self._aliases.tree(item)}, _NEUTRAL, name)
        if not isinstance(item.get("metadata"), dict):
            raise job.failure("its metadata is not a map. Correct the template")
        known = {"apiVersion": _WITH_SCHEMA.get(kind) or str(item.get("apiVersion")), "kind": kind}
        # Without a key of the patch under it, the metadata would be left out.
        excerpt = self._excerpts.of_object(item, [{"metadata": {}, **job.patch.body}])
        return _named(excerpt, _NEUTRAL if is_custom(group_of(item)) else known, name)

    def _result(self, built: Object, job: Job) -> Object:
        if isinstance(job.patch.body, list):
            result: Object = self._aliases.meaning(built[_INSIDE])
            is_named = name_of(result) or dig(result, "metadata", "generateName")
            if not (is_named and result.get("apiVersion") and result.get("kind")):
                raise job.failure("it leaves no apiVersion, kind or name. To remove an object, use $patch: delete")
            return result
        try:
            result = self._excerpts.whole(built)
        except Failure as error:
            raise job.failure(str(error)) from None
        if place := passed_over(job.patch.body, result):
            raise job.failure(
                f"kustomize passes over {place}. Give each entry of a list the key that the list merges by, such as "
                "name or port. To empty a list, write null"
            )
        own = job.item["metadata"]
        metadata = {key: item for key, item in result["metadata"].items() if key not in _IDENTITY or key in own}
        metadata.update({key: own[key] for key in _IDENTITY if key in own})
        return {**result, "apiVersion": job.item.get("apiVersion"), "kind": job.item.get("kind"), "metadata": metadata}

    def _cause(self, errors: str) -> str:
        line = next((each for each in errors.splitlines() if each.startswith(("error:", "panic:"))), errors.strip())
        cause = re.sub(r"^error: |:? node contents:.*", "", line).replace(f"/{_INSIDE}", "")
        return self._aliases.readable(cause).rstrip(".:")


def _named(content: Object, kind: Object, name: str) -> Object:
    metadata = {key: item for key, item in content.get("metadata", {}).items() if key not in _IDENTITY}
    return {**content, **kind, "metadata": {**metadata, "name": name}}
