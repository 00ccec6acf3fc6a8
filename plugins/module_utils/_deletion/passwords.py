"""Finds the passwords that a chart draws anew on every render, while a volume still expects the old ones."""

from __future__ import annotations

import base64
import re
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress

from .._change.changes import Change, Changes
from .._kube.cluster import Cluster
from .._model.fields import as_stored
from .._model.manifest import Document, Object, Ref, dig, is_crd, objects_of, owner_of
from .._model.merge import scalars
from .._secrets.secrecy import mask_inline, secret_leaves
from .claims import claims_in, ordinal_of
from .guard import Fate, Verdict
from .references import references

Passwords = dict[tuple[Ref, str], str]  # by object and key
# These differ on every render too, but no volume remembers them.
_NO_PASSWORDS = (
    r"-----BEGIN [A-Z0-9 ]+-----[^-]*-----END [A-Z0-9 ]+-----",  # a certificate or its key
    r"\$2[abxy]?\$\d\d\$[./A-Za-z0-9]{53}",  # a bcrypt hash, which has a new salt but the same password
    r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d\S*( [+-]\d{4} \S+)?( m=\S+)?",  # the time
)
_NO_PASSWORD = re.compile("|".join(_NO_PASSWORDS))
_HOUR = 3600


def regenerated_passwords(
    change: Change,
    deletions: Sequence[Verdict],
    changes: Changes,
    render_again: Callable[[], list[Document]],
    cluster: Cluster,
) -> list[Verdict]:
    """A password is random if a second render gives another. That render is made only if one is about to change."""
    namespace = change.key.namespace
    wanted = dict(cluster.identify([*change.objects, *objects_of(change.hooks)], namespace))
    if not any(claims_in(each, cluster) for each in {ref.namespace for ref in wanted} - {""}):
        return []
    new = {place: text for place, text in _passwords(wanted).items() if not _is_the_time(text)}
    present = _present_passwords(change, wanted, new, deletions, cluster)
    suspects = _replacing(new, present)
    if not change.history.current:  # a volume may have outlived an earlier release of this name, and its passwords
        suspects = [place for place in new if place not in present or place in suspects]
    own = _volume_beside(change, wanted, cluster) if suspects else None
    volumes = {ref: own or _volume_of_a_user(ref, change, changes, cluster) for ref in {ref for ref, _ in suspects}}
    if not any(volumes.values()):
        return []
    again = _passwords(cluster.by_ref(render_again(), namespace))
    random = [(ref, key) for ref, key in suspects if again.get((ref, key)) not in (None, new[ref, key])]
    return [
        Verdict(ref, None, None, Fate.REGENERATED, f"{key} is random, and {volumes[ref]} may expect the old one", True)
        for ref, key in random
        if volumes[ref]
    ]


def _passwords(objects: Mapping[Ref, Object | None]) -> Passwords:
    found = ((ref, key, text) for ref, item in objects.items() if item for key, text in _entries(ref, item))
    texts = {(ref, key): _NO_PASSWORD.sub("", text).strip() for ref, key, text in found}
    return {place: text for place, text in texts.items() if text}


def _entries(ref: Ref, item: Object) -> Iterator[tuple[str, str]]:
    """Outside a Secret a password is known by its key. A checksum among the annotations is none."""
    if ref[:2] == ("", "Secret"):
        for key, encoded in (as_stored(item).get("data") or {}).items():
            with suppress(ValueError):  # the server refuses such a Secret
                yield key, base64.b64decode(str(encoded)).decode("latin-1")
    elif not is_crd(item) and ref.kind not in ("Job", "Pod"):
        by_key = dict(secret_leaves(item))
        for path, leaf in scalars(item):
            if "metadata" not in path and (text := str(by_key.get(path) or _lines_with_passwords(leaf))):
                yield ".".join(path), text


def _lines_with_passwords(leaf: object) -> str:
    """A text such as a configuration file may set one, as in "password = ..." or in a URL."""
    if not isinstance(leaf, str):
        return ""
    masked = set(mask_inline(leaf).split("\n"))
    return "\n".join(line for line in leaf.split("\n") if line not in masked)


def _is_the_time(text: str) -> bool:
    return bool(re.fullmatch("[0-9]{10}", text)) and abs(int(text) - time.time()) < _HOUR


def _present_passwords(
    change: Change, wanted: Mapping[Ref, Object], new: Passwords, deletions: Sequence[Verdict], cluster: Cluster
) -> Passwords:
    """If someone has deleted an object, its last revision still tells which password a volume was set up with."""
    if not new:
        return {}
    record = change.history.last_applied if change.history.current else None
    stored = cluster.by_ref(record.manifest if record else (), change.key.namespace)
    live = cluster.live({ref: wanted[ref] for ref, _ in new}.items())
    present = {ref: live.get(ref) or stored.get(ref) for ref, _ in new}
    leaving = {each.ref: each.live for each in deletions if each.goes}
    return _passwords({**leaving, **present})


def _replacing(new: Passwords, old: Passwords) -> list[tuple[Ref, str]]:
    """Returns the passwords that change, and those that take the place of one under another name."""
    gone = old.keys() - new.keys()
    objects, keys = {ref for ref, _ in gone}, {key for _, key in gone}
    changed = [place for place, text in new.items() if old.get(place, text) != text]
    return [*changed, *((ref, key) for ref, key in new if (ref, key) not in old and (ref in objects or key in keys))]


def _volume_of_a_user(ref: Ref, change: Change, changes: Changes, cluster: Cluster) -> Ref | None:
    """Returns a claim of another release of the run whose installed revision refers to the object `ref`."""
    for other in changes.values():
        record = other.history.current
        if record and other.key != change.key and other.key.namespace == ref.namespace:
            theirs = cluster.by_ref(record.manifest, other.key.namespace)
            is_user = any(ref in references(item, each.namespace) for each, item in theirs.items())
            if is_user and (volume := _volume_beside(other, theirs, cluster)):
                return volume
    return None


def _volume_beside(change: Change, objects: Mapping[Ref, Object], cluster: Cluster) -> Ref | None:
    """Returns an existing claim that the objects hold, mount or own.

    Before a first install, a claim that they merely mount may be new and empty, so it does not count.
    """
    used = {*objects, *(each for ref, item in objects.items() for each in references(item, ref.namespace))}
    names = {(ref.kind, ref.name) for ref in objects}
    for namespace in sorted({ref.namespace for ref in objects} - {""}):
        for claim, live in claims_in(namespace, cluster).items():
            owners = {(each["kind"], each["name"]) for each in dig(live, "metadata", "ownerReferences") or ()}
            is_used = claim in used and (change.history.current or owner_of(live) == change.key)
            if is_used or owners & names or any(ordinal_of(claim, *pair) is not None for pair in objects.items()):
                return claim
    return None
