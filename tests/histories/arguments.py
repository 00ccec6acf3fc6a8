"""Turns a step into a module's name and arguments, and writes the files that those name."""

from __future__ import annotations

import json
import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from . import charts, labels, layers, manifests, patches
from .history import CONFIG, GATES, Release, Step
from .options import LAYERING, OPTIONS, REUSE, UNDOING
from .state import leaves

Arguments = dict[str, Any]
_ALLOWED = ("PersistentVolumeClaim/[ab]", "Secret/*")  # The option allow_deletes gives these.
_AS_FLAG = {"force": "--force", "disable_hooks": "--no-hooks", "rollback_on_failure": "--atomic"}
_BROKEN = ("a missing file", "a malformed file", "an undefined variable")
_ADDED_UP = ("patches", "namespace_labels")  # A release has those that all share, and then its own.


@dataclass(frozen=True)
class Target:
    """What the arguments depend on beyond the step."""

    prefix: str
    folder: Path
    post_renderer: str
    encrypt: Callable[[Path, str], object]  # It writes a text to a file, encrypted by SOPS.
    sops: str
    # Version 1.1.0 has no allow_deletes, and reuses values only beside reset_values: false.
    older: bool = False

    def namespace(self, release: Release) -> str:
        return f"{self.prefix}-{release.namespace}"

    def file(self, content: object, name: str = "values.yaml") -> Path:
        text = content if isinstance(content, str) else json.dumps(content, indent=1)
        path = self.folder / "inputs" / str(zlib.crc32(text.encode())) / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path


class Task(NamedTuple):
    module: str
    arguments: Arguments


def task(step: Step, target: Target, named: Sequence[str] = ()) -> Task:
    """`named` is what earlier refusals of this step said to add to allow_deletes."""
    allowed = [] if target.older else allowed_deletes(step, named)
    shared, permission = _shared(step, target), {"allow_deletes": allowed} if allowed else {}
    run: Arguments = {"state": "absent" if step.action == "absent" else "present", "diff_detail": "full"}
    run["parallel"] = 2 if step.has("parallel") else 1
    if step.has("secret_values"):
        run["secret_values"] = [layers.secret(step, "motto")]
    if step.has("rollback_all"):
        run["rollback_all_on_failure"] = True
    if step.has("record"):
        run["record"] = record(step)
    if not step.stack:
        return Task("helm_install", {**_over(shared, _entry(step.releases[0], step, target)), **permission, **run})
    entries = [{**_entry(release, step, target), **_in_stack(release, step, target)} for release in step.releases]
    if step.has("defaults"):
        inherited = {"values": layers.inherited(step), "inherit": ["values", *(x for x in _ADDED_UP if x in shared)]}
        run["defaults"] = {**shared, **permission, **inherited}
    else:
        run["defaults"], entries = permission, [_over(shared, entry) for entry in entries]
    if step.has("only"):
        run["only"] = ["wanted=yes"]
    if step.has("instance"):
        run["instance"] = step.home
    name = f"{target.prefix}-{step.stack.partition('@')[0]}"
    return Task("helm_stack", {**run, "name": name, "releases": entries, "prune": step.has("prune")})


def rollback_task(step: Step, target: Target, revision: int, named: Sequence[str] = ()) -> Task:
    release = step.releases[0]
    arguments = {"name": release.name, "namespace": target.namespace(release), "revision": revision}
    arguments |= {**_shared(step, target), **_gates(release, step), "allow_deletes": allowed_deletes(step, named)}
    for option in ("wait_for_jobs", *(("protect_data", "allow_deletes") if target.older else ())):
        arguments.pop(option, None)
    if step.has("secret_values"):
        arguments["secret_values"] = [layers.secret(step, "motto")]
    if step.salt % 4 == 1 and not target.older:  # so that Helm also meets what the dry run would foresee
        arguments["server_validation"] = False
    if step.has("record"):
        arguments["record"] = record(step)
    return Task("release_rollback", arguments)


def undo_task(step: Step, target: Target, run: str, by_name: bool, named: Sequence[str] = ()) -> Task:
    """With `by_name`, the task lists no releases. The playbook takes the inventory of `task` in place of this."""
    as_deployed = task(step, target, named).arguments
    of_the_run = ("parallel", "diff_detail", "record", "secret_values", "instance", "only")
    arguments = {name: as_deployed[name] for name in of_the_run if name in as_deployed}
    arguments |= {**_shared(step, target), "undo": run, "allow_deletes": allowed_deletes(step, named)}
    arguments.pop("wait_for_jobs", None)
    if step.stack:
        arguments["name"] = as_deployed["name"]
    if not by_name:
        arguments["releases"] = [
            {**_entry(each, step, target), **_gates(each, step), **_in_stack(each, step, target)}
            for each in step.releases
        ]
    elif not step.stack:
        arguments |= {"name": as_deployed["name"], "namespace": as_deployed["namespace"]}
        arguments |= _gates(step.releases[0], step)
    if step.salt % 4 == 1:
        arguments["server_validation"] = False
    return Task("stack_rollback", arguments)


def record(step: Step) -> dict[str, str]:
    return {"commit": f"{step.salt:07}", "why": step.note or step.action} if step.has("record") else {}


def with_plan(task: Task, step: Step, plan: Path, saves: bool) -> Arguments:
    if not step.has("saved_plan"):
        return task.arguments
    return {**task.arguments, "save_plan" if saves else "require_plan": str(plan)}


def allowed_deletes(step: Step, named: Sequence[str]) -> list[str]:
    return [*(_ALLOWED if step.has("allow_deletes") else ()), *named]


def broken_input(step: Step) -> str:
    if not step.has("broken_input"):
        return ""
    kinds: list[str] = [*(_BROKEN if step.has("role") else _BROKEN[:2])]  # Only the role has variables.
    # Reused defaults may lack the string. In the role, the file would need a section for each release.
    if step.has("edits") and not step.has("role", "reuse_values") and not step.active[-1].plain:
        kinds.append("an edit of a string")
    # A release that waits for another's CRD is rendered late, and the patch may be for a subchart that is left out.
    waits = step.stack and any(item.kind == "resource" for release in step.active for item in release.items)
    if step.has("patches") and not waits and not step.has("only_subcharts"):
        kinds.append("a patch that matches nothing")
    return kinds[step.salt % len(kinds)]


def broken_files(step: Step, target: Target) -> list[str]:
    if broken_input(step) == "a missing file":
        return [str(target.folder / "missing.yaml")]
    if broken_input(step) == "an edit of a string":
        return [str(target.file({"site": {"edition+": ["next"]}}))]
    return [str(target.file("site: [unclosed\n"))] if broken_input(step) == "a malformed file" else []


def selected_subcharts(release: Release, step: Step) -> list[str]:
    """The option only_subcharts leaves out all but the first."""
    names = release.subcharts
    return names[:1] if release.split and step.has("only_subcharts") else names


def _over(shared: Arguments, entry: Arguments) -> Arguments:
    both = {**shared, **entry}
    if "patches" in shared:
        both["patches"] = shared["patches"] + entry.get("patches", [])
    if "namespace_labels" in shared:
        both["namespace_labels"] = shared["namespace_labels"] | entry["namespace_labels"]
    return both


def _shared(step: Step, target: Target) -> Arguments:
    # The server closes the tester's connection when that has been idle for 90 seconds.
    shared: Arguments = {"timeout": "60s"}
    for option in step.options:
        shared |= (OPTIONS | LAYERING | UNDOING)[option].arguments
    if step.has("patches"):
        shared["patches"] = patches.for_all(step)
    if step.has("namespace_labels"):
        shared["namespace_labels"] = labels.spelt(labels.for_all(step))
    if target.older and step.has(*REUSE):
        shared["reset_values"] = False
    if step.has("post_renderer"):
        shared["post_renderer"] = target.post_renderer
    if step.has("extra_args"):
        for option in shared.keys() & _AS_FLAG.keys():
            del shared[option]
    return shared


def _entry(release: Release, step: Step, target: Target) -> Arguments:
    entry: Arguments = {"name": release.name, "namespace": target.namespace(release)}
    if release.split:
        entry |= _split(release, step)
    if step.action == "deploy":
        entry |= {"create_namespace": True, **_gates(release, step), **_own_additions(release, step)}
        if release.plain:
            entry |= _manifests(release, step, target)
        else:
            entry["chart"] = str(charts.write(release, target.prefix, target.folder, awkward=True))
            entry |= _values(release, step, target)
    if release.fails == "amid":
        # The dry run would foresee this failure, and Helm would never get halfway.
        entry["server_validation"] = False
    return entry


def _own_additions(release: Release, step: Step) -> Arguments:
    own: Arguments = {"patches": patches.cutting(release)}
    if broken_input(step) == "a patch that matches nothing" and release == step.active[-1]:
        own["patches"].append(patches.UNMATCHED)
    if step.has("namespace_labels"):
        own["namespace_labels"] = labels.spelt(labels.own(release))
    return {name: value for name, value in own.items() if value}


def _manifests(release: Release, step: Step, target: Target) -> Arguments:
    listed = manifests.entries(release, step, target.prefix, target.file)
    given: Arguments = {"manifests": listed}
    if step.has("sops"):
        path = target.folder / f"encrypted-{step.values}-{release.name}.yaml"
        if not path.exists():
            target.encrypt(path, manifests.to_encrypt(release, step))
        listed.append(str(path))
        given["sops_path"] = target.sops
    if step.has("role"):
        listed.append(manifests.TEMPLATE)
    if release == step.active[-1]:
        listed += broken_files(step, target)
    if step.has("extra_args"):
        given["extra_args"] = _flags(step)
    return given


def _flags(step: Step) -> list[str]:
    return [flag for option, flag in _AS_FLAG.items() if step.has(option)]


def _in_stack(release: Release, step: Step, target: Target) -> Arguments:
    entry: Arguments = {"labels": {"wanted": "no" if release.key == step.idle else "yes"}}
    if step.has("enabled") and release.key == step.idle:
        entry["enabled"] = False
    position = step.releases.index(release)
    if step.has("needs") and position:
        earlier = step.releases[position - 1]
        entry["needs"] = [f"{target.namespace(earlier)}/{earlier.name}"]
    return entry


def _split(release: Release, step: Step) -> Arguments:
    entry: Arguments = {"split": True, "prune": step.action == "deploy"}
    # A subchart whose objects are all dormant still has a release.
    names = selected_subcharts(release, step)
    if step.has("split_order") and names:
        entry |= {"split_order": [names[:1]], "split_options": {names[0]: {"wait": True}}}
    if step.has("only_subcharts"):
        entry["only"] = [release.name, *names]
    return entry


def _gates(release: Release, step: Step) -> Arguments:
    gates: Arguments = {}
    if step.has("wait_for") or release.fails == "wait_for":
        name = "never" if release.fails == "wait_for" else release.name + charts.PROBE
        gates["wait_for"] = [{"kind": CONFIG, "name": name}]
    if release.fails in GATES:
        gates.setdefault(release.fails, True)
    if release.fails in ("wait", "wait_for"):
        gates["timeout"] = "4s"
    return gates


def _values(release: Release, step: Step, target: Target) -> Arguments:
    own = layers.of(step, release)
    files = [str(target.file(own["override_files"]))] if "override_files" in own else []
    given: Arguments = {"override_files": files, "values": own.get("values")}
    if step.has("sops"):
        path = target.folder / f"encrypted-{step.values}.yaml"
        if not path.exists():
            target.encrypt(path, json.dumps({"login": {"banner": layers.secret(step, "banner")}}))
        files.append(str(path))
        given["sops_path"] = target.sops
    if not step.has("role") and release == step.active[-1]:
        files += broken_files(step, target)
    if "profile" in own:
        profile = target.file(own["profile"]).parent
        (profile / "manifest.yaml").write_text("version: v1\ntype: {values: values.yaml}\n")
        given["profile"] = str(profile)
    if "umbrella_files" in own:
        given["umbrella_files"] = [str(target.file(sections(step, "umbrella_files")))]
    if "set_values" in own:
        given["set_values"] = [{"value": setting} for setting in leaves(own["set_values"])]
    if "extra_args" in own:
        given["extra_args"] = [*_flags(step), *(f"--set={setting}" for setting in leaves(own["extra_args"]))]
    return {name: value for name, value in given.items() if value}


def sections(step: Step, layer: str) -> Mapping[str, Any]:
    """Returns a layer that all releases of the step share. In a stack, each has a section of its name."""
    trees = {release.name: layers.of(step, release).get(layer, {}) for release in step.releases}
    return trees if step.stack else trees[step.releases[0].name]
