"""Judges a claim that is not bound. Its class may bind it only once a pod wants it, as a CronJob's pod will one day."""

from __future__ import annotations

from .._model.manifest import Object, annotations_of, dig, name_of
from .conditions import Health
from .mirror import Mirror

# The scheduler and the volume controller set these once a volume is to be made.
_UNDER_WAY = ("volume.kubernetes.io/selected-node", "volume.kubernetes.io/storage-provisioner")


def unbound_health(claim: Object, health: Health, mirror: Mirror) -> Health:
    """`health` is what the claim's own status says."""
    class_name = claim["spec"].get("storageClassName")
    if health.hopeless or not class_name or claim["spec"].get("volumeName"):
        return health
    if any(key in annotations_of(claim) for key in _UNDER_WAY):
        return health
    pods = mirror.named("Pod", claim["metadata"]["namespace"]) or {}
    if any(_wants(pod, claim) for pod in pods.values()):
        return health
    classes = mirror.named("StorageClass", "")
    if classes is None:  # we may not read them, but no provisioner has been asked for a volume
        return health._replace(optional=True)
    return Health() if dig(classes, class_name, "volumeBindingMode") == "WaitForFirstConsumer" else health


def _wants(pod: Object, claim: Object) -> bool:
    mounted = (dig(each, "persistentVolumeClaim", "claimName") for each in pod["spec"].get("volumes", ()))
    return name_of(claim) in mounted and dig(pod, "status", "phase") not in ("Succeeded", "Failed")
