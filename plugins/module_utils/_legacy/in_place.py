"""The part of a conversion that depends on what already stands in the cluster."""

from __future__ import annotations

from collections.abc import Sequence

from .._base.errors import Failure
from .._kube.cluster import Cluster
from .._model.manifest import HOOK, Object, Ref, annotations_of, dig, owner_of
from .convert import Conversion, convert
from .spellings import Spellings
from .workloads import VERSION_LABEL

_WORKLOADS = ("Deployment", "DaemonSet", "StatefulSet", "ReplicaSet")
_POD_SELECTORS = (("selector",), ("selector", "matchLabels"), ("podSelector", "matchLabels"))


def convert_in_place(
    item: Object,
    release: tuple[str, str],
    cluster: Cluster,
    siblings: Sequence[Object] = (),
    spellings: Spellings | None = None,
) -> Conversion:
    """`release` is a namespace and a name, and `siblings` are all its objects."""
    conversion = convert(item, cluster, spellings)
    new = conversion.item
    if new is None:
        return conversion
    ref, is_hook = cluster.ref(new, release[0]), HOOK in annotations_of(new)
    if ref == Ref("", "Namespace", "", release[0]):
        # Helm 2 kept its records elsewhere. Later Helms would delete a hook's namespace with all that is in it.
        live = cluster.live([(ref, new)]).get(ref)
        if is_hook or (live and owner_of(live) != release):
            return Conversion(None, ["dropped"], ["dropped: it is the release's namespace, which stays as it is"])
    elif ref.kind in _WORKLOADS and new["apiVersion"] != item.get("apiVersion") and not is_hook:
        live = cluster.live([(ref, new)]).get(ref)
        if live and owner_of(live) in (release, ("", "")):
            return _keep_selector(conversion, new, live["spec"]["selector"], ref, siblings)
    return conversion


def _keep_selector(done: Conversion, new: Object, selector: Object, ref: Ref, siblings: Sequence[Object]) -> Conversion:
    """The old APIs let a selector change, or left it to the server. Now it is fixed. Changes `new`, our own copy."""
    labels = dig(new, "spec", "template", "metadata", "labels")
    if not labels or selector == new["spec"].get("selector"):
        return done
    held = {key: value for key, value in selector.get("matchLabels", {}).items() if labels.get(key) != value}
    # Holding back a label by which a Service finds the pods would cut them off.
    fixed = [key for key in held if not VERSION_LABEL.search(key) or _selected_by(key, siblings)]
    if fixed:
        raise Failure(
            f"{ref} selects its pods by the label {', '.join(fixed)}, which would change, and a selector no longer "
            "can. Keep that label as it was, or delete the object so that it is made anew."
        )
    new["spec"]["selector"] = selector
    labels.update(held)
    warnings = [f"pod label {key} keeps its old value, since the selector holds it" for key in held]
    return Conversion(new, [*done.changes, "spec.selector taken from the live object"], done.warnings + warnings)


def _selected_by(label: str, siblings: Sequence[Object]) -> bool:
    others = (item for item in siblings if item.get("kind") not in _WORKLOADS)
    selectors = (dig(item, "spec", *path) for item in others for path in _POD_SELECTORS)
    return any(isinstance(selector, dict) and label in selector for selector in selectors)
