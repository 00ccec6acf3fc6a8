"""The rule for CustomResourceDefinition."""

from __future__ import annotations

import copy
import re

from .._model.manifest import Object
from .draft import Draft
from .structural import structural_root

_APPROVAL = "api-approved.kubernetes.io"
_PROTECTED_GROUP = re.compile(r"(^|\.)(k8s|kubernetes)\.io$")
_PER_VERSION = {"validation": "schema", "subresources": "subresources", "additionalPrinterColumns": None}


def definition(draft: Draft) -> None:
    spec = draft.spec
    draft.keep_default(spec, "spec.scope", "Namespaced")
    draft.remove(spec, "spec.preserveUnknownFields")
    draft.item.pop("status", None)
    _versions(draft)
    _conversion(draft)
    if _PROTECTED_GROUP.search(str(spec.get("group"))):
        marks = draft.section(draft.item, "metadata", "annotations")
        if not marks.get(_APPROVAL):
            marks[_APPROVAL] = "unapproved, converted from apiextensions.k8s.io/v1beta1"
            draft.changes.append(f"annotation {_APPROVAL} added, which this group now needs")


def _versions(draft: Draft) -> None:
    spec = draft.spec
    only = spec.pop("version", None)
    versions = draft.entries(spec, "versions")
    if not versions:
        if not only:
            raise draft.refusal("it has neither spec.version nor spec.versions. Name a version.")
        versions = [{"name": only, "served": True, "storage": True}]
        draft.changes.append("spec.version moved to spec.versions")
    spec["versions"] = versions
    for old, new in _PER_VERSION.items():
        if shared := spec.pop(old, None):
            draft.changes.append(f"spec.{old} moved under each version")
            for version in versions:
                version[new or old] = version.get(new or old) or copy.deepcopy(shared)
    for version in versions:
        _version(draft, version)
    draft.changes.append("schemas made structural, keeping unknown fields")


def _version(draft: Draft, version: Object) -> None:
    for flag in ("served", "storage"):
        version[flag] = version.get(flag) or False
    schema = draft.section(version, "schema")
    schema["openAPIV3Schema"] = structural_root(draft.section(schema, "openAPIV3Schema"), draft)
    for column in draft.entries(version, "additionalPrinterColumns"):
        draft.rename(column, "additionalPrinterColumns[].JSONPath", "jsonPath")


def _conversion(draft: Draft) -> None:
    if not draft.spec.get("conversion"):
        return
    conversion = draft.section(draft.spec, "conversion")
    client, versions = conversion.pop("webhookClientConfig", None), conversion.pop("conversionReviewVersions", None)
    if conversion.get("strategy") == "Webhook" and client:
        conversion["webhook"] = {"clientConfig": client, "conversionReviewVersions": versions or ["v1beta1"]}
        draft.changes.append("spec.conversion: the webhook's settings moved under webhook")
