"""Says which pods belong to a workload's present template, and what keeps a pod from running."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

from .._model.clock import seconds_at
from .._model.manifest import Object, annotations_of, dig, group_of, name_of
from .conditions import condition, is_true

STEADY = 10  # seconds that a container must stay up after a crash; without a probe it is "ready" between two crashes
_MAKE_PODS = {
    *(("apps", kind) for kind in ("Deployment", "StatefulSet", "DaemonSet", "ReplicaSet")),
    *(("batch", "Job"), ("", "ReplicationController"), ("", "Pod")),
}
_TERMINATED = 128 + 15  # the exit code after SIGTERM
_NO_IMAGE = ("ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull", "ImageInspectError", "RegistryUnavailable")
_CANNOT_START = {
    **dict.fromkeys(_NO_IMAGE, "cannot pull its image"),
    "InvalidImageName": "has an invalid image name",
    "CreateContainerConfigError": "lacks a Secret, a ConfigMap or a setting",
    "CreateContainerError": "cannot create its container",
}


class Trouble(NamedTuple):
    pod: Object
    text: str  # follows the pod's name, and quotes nothing
    detail: str = ""  # the cluster's own words, which may hold a secret
    stuck: bool = False  # it is not running, and something other than time must help
    hopeless: bool = False
    crashes: int = 0
    container: str = ""  # the one whose log may explain it
    exit: Object | None = None  # that container's last end
    restarted: bool = False  # so the log that matters is the previous one

    def __str__(self) -> str:
        return f"{name_of(self.pod)} {self.text}"


def makes_pods(item: Object) -> bool:
    return (group_of(item), item["kind"]) in _MAKE_PODS


def pods_of(item: Object, owned: Callable[[str, Object], list[Object]]) -> tuple[list[Object], list[Object]]:
    """Returns the pods of the present template, and the older ones. `owned` lists an owner's objects of a kind."""
    if item["kind"] == "Pod":
        return [item], []
    if item["kind"] == "Deployment":
        sets = [(_template(each) == _template(item), each) for each in owned("ReplicaSet", item)]
        pods = [(is_current, pod) for is_current, each in sets for pod in owned("Pod", each)]
    else:
        pods = [(_is_current(pod, item), pod) for pod in owned("Pod", item)]
    return [pod for is_current, pod in pods if is_current], [pod for is_current, pod in pods if not is_current]


def _template(item: Object) -> Object:
    template = item["spec"]["template"]
    labels = {
        key: text for key, text in (dig(template, "metadata", "labels") or {}).items() if key != "pod-template-hash"
    }
    return {**template, "metadata": {**(template.get("metadata") or {}), "labels": labels}}


def _is_current(pod: Object, owner: Object) -> bool:
    labels = pod["metadata"].get("labels") or {}
    if owner["kind"] == "StatefulSet":
        observed = dig(owner, "status", "observedGeneration") == owner["metadata"]["generation"]
        return bool(observed and labels.get("controller-revision-hash") == dig(owner, "status", "updateRevision"))
    if owner["kind"] == "DaemonSet":
        generation = annotations_of(owner).get("deprecated.daemonset.template.generation")
        return bool(labels.get("pod-template-generation") == generation)
    return True


def trouble_of(pod: Object, now: float) -> Trouble | None:
    """Returns None for a pod that is ready or has succeeded. `now` is by the server's clock."""
    status = pod.get("status") or {}
    if status.get("phase") == "Succeeded":
        return None
    if (scheduling := condition(pod, "PodScheduled")).get("reason") == "Unschedulable":
        return Trouble(pod, "cannot be scheduled", scheduling.get("message", ""), stuck=True)
    if troubles := _of_containers(pod, now):
        return troubles[0]
    if status.get("phase") == "Failed":
        return Trouble(pod, "has failed", status.get("message", ""))
    return None if is_true(pod, "Ready") else Trouble(pod, "is starting")


def container_statuses(pod: Object) -> list[Object]:
    return [each for key in ("initContainerStatuses", "containerStatuses") for each in dig(pod, "status", key) or ()]


def _of_containers(pod: Object, now: float) -> list[Trouble]:
    """The worst comes first. A container that the kubelet stopped is not the cause of the pod's end."""
    spec, runs_once = pod["spec"], pod["spec"].get("restartPolicy") != "Always"
    policies = {each["name"]: each.get("restartPolicy", "Never") for each in spec.get("initContainers", ())}
    sidecars = {name for name, policy in policies.items() if policy == "Always"}
    policies.update({each["name"]: each.get("restartPolicy", "Always") for each in spec["containers"]})
    mains = dig(pod, "status", "containerStatuses") or ()
    # A main container that never started is terminated too, once an init container has failed.
    has_ended = runs_once and bool(mains) and all(dig(each, "state", "terminated", "startedAt") for each in mains)
    statuses = mains if has_ended else container_statuses(pod)
    found = (_of_container(pod, each, runs_once or policies.get(each["name"]) != "Always", now) for each in statuses)

    def weight(trouble: Trouble) -> tuple[int, ...]:
        by_itself = trouble.container not in sidecars, dig(trouble.exit, "exitCode") != _TERMINATED
        return trouble.hopeless, trouble.stuck, trouble.crashes, *by_itself

    return sorted(filter(None, found), key=weight, reverse=True)


def _of_container(pod: Object, status: Object, may_end: bool, now: float) -> Trouble | None:
    state, name, restarts = status.get("state") or {}, status["name"], status.get("restartCount", 0)
    if (reason := dig(state, "waiting", "reason")) in _CANNOT_START:
        detail = state["waiting"].get("message", "")
        return Trouble(pod, _CANNOT_START[reason], detail, stuck=True, hopeless=reason == "InvalidImageName")
    if may_end and dig(state, "terminated", "exitCode") == 0:
        return None
    running = "running" in state
    end = state.get("terminated") or dig(status, "lastState", "terminated")
    started = dig(state, "running", "startedAt")
    if end and not (started and now - seconds_at(started) >= STEADY):
        crashes, is_over = restarts + (not running), dig(pod, "status", "phase") == "Failed"
        text = {1: "has crashed", 2: "has crashed twice"}.get(crashes, f"has crashed {crashes} times")
        stuck = not (running or is_over)
        return Trouble(pod, text, "", stuck, False, 0 if is_over else crashes, name, end, restarted=running)
    return Trouble(pod, "is running, but not ready", container=name) if running and not status.get("ready") else None


def required_volumes(pod: Object) -> Iterator[tuple[str, str]]:
    """Returns the kind and name of each Secret and ConfigMap that the pod must mount. Its status never names one."""
    return ((kind, name) for kind, name, is_optional in _mounted(pod) if not is_optional)


def _mounted(pod: Object) -> Iterator[tuple[str, str, bool]]:
    for volume in pod["spec"].get("volumes", ()):
        for source in (volume, *(dig(volume, "projected", "sources") or ())):
            for key, kind in (("secret", "Secret"), ("configMap", "ConfigMap")):
                if found := source.get(key):
                    yield kind, found.get("secretName") or found.get("name", ""), bool(found.get("optional"))


def secrets_used_by(pod: Object) -> set[str]:
    names = {name for kind, name, _ in _mounted(pod) if kind == "Secret"}
    for container in (*pod["spec"].get("initContainers", ()), *pod["spec"]["containers"]):
        names.update(dig(each, "valueFrom", "secretKeyRef", "name") for each in container.get("env", ()))
        names.update(dig(each, "secretRef", "name") for each in container.get("envFrom", ()))
    return {name for name in names if name}


def time_to_trust(pod: Object, now: float) -> float:
    """Returns for how many more seconds a pod that is ready must stay so.

    A container without a probe is ready from its start until the kubelet reports its exit. That takes over a second,
    and longer on a node that was also slow to start the pod.
    """
    unprobed = any(not (x.get("readinessProbe") or x.get("startupProbe")) for x in pod["spec"]["containers"])
    if not (unprobed and is_true(pod, "Ready")):
        return 0
    ready = seconds_at(condition(pod, "Ready").get("lastTransitionTime") or pod["metadata"]["creationTimestamp"])
    startup = ready - seconds_at(pod["metadata"]["creationTimestamp"])
    return min(max(1.5, startup / 3), 5) if now - ready < STEADY else 0
