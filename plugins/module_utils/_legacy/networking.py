"""Rules for the kinds that route traffic."""

from __future__ import annotations

from .._model.manifest import Object
from .draft import Draft


def ingress(draft: Draft) -> None:
    if draft.spec.get("backend"):
        _backend(draft, draft.section(draft.spec, "backend"), "spec.backend")
        draft.rename(draft.spec, "spec.backend", "defaultBackend")
    for rule in draft.entries(draft.spec, "rules"):
        if rule.get("http"):
            for path in draft.entries(draft.section(rule, "http"), "paths"):
                draft.keep_default(path, "spec.rules[].http.paths[].pathType", "ImplementationSpecific")
                _backend(draft, draft.section(path, "backend"), "spec.rules[].http.paths[].backend")


def _backend(draft: Draft, backend: Object, path: str) -> None:
    name, port = backend.pop("serviceName", None), backend.pop("servicePort", None)
    if name is None and port is None:
        return
    by_name = isinstance(port, str) and not port.isdecimal()
    backend["service"] = {"name": name, "port": {"name" if by_name else "number": port}}
    draft.changes.append(f"{path}: serviceName and servicePort moved under service")


def endpoint_slice(draft: Draft) -> None:
    for endpoint in draft.entries(draft.item, "endpoints"):
        topology = draft.section(endpoint, "topology")
        del endpoint["topology"]
        for old, new in (("kubernetes.io/hostname", "nodeName"), ("topology.kubernetes.io/zone", "zone")):
            if old in topology:
                endpoint.setdefault(new, topology.pop(old))
                draft.changes.append(f"endpoints[].topology: {old} moved to {new}")
        if topology:
            draft.warnings.append("endpoints[].topology removed: only the node and the zone can still be set")
