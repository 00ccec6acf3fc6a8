"""Option groups that several modules share. Most have a doc fragment of the same name.

Paths have the type str: Ansible's type path would expand a "$" in a file's name.
"""

from __future__ import annotations

from typing import Any

from ansible.module_utils.basic import env_fallback

from .._model.settings import FLAGS
from .controller import NOTES_OPTION

Spec = dict[str, dict[str, Any]]

BINARY: Spec = {"binary_path": {"type": "str"}}

# Where a release's chart and layers come from.
SOURCES: Spec = {
    "chart": {"type": "str", "aliases": ["chart_ref"]},
    "manifests": {"type": "list", "elements": "raw"},
    "version": {"type": "str", "aliases": ["chart_version"]},
    "chart_tree": {"type": "str"},
    "repo_url": {"type": "str", "aliases": ["chart_repo_url"]},
    "repo_username": {"type": "str"},
    "repo_password": {"type": "str", "no_log": True},
    "repo_ca_file": {"type": "str"},
    "repo_cert_file": {"type": "str"},
    "repo_key_file": {"type": "str", "no_log": False},
    "pass_credentials": {"type": "bool", "default": False, "no_log": False},
    "insecure_skip_tls_verify": {"type": "bool", "default": False, "aliases": ["skip_tls_certs_check"]},
    "plain_http": {"type": "bool", "default": False},
    "bundle": {"type": "str"},
    "bundle_checksum": {"type": "str"},
    "profile": {"type": "str"},
    "override_files": {"type": "list", "elements": "str", "aliases": ["values_files"]},
    "values": {"type": "dict", "aliases": ["release_values"]},
    "set_values": {
        "type": "list",
        "elements": "dict",
        "options": {
            "value": {"type": "str", "required": True},
            "value_type": {"type": "str", "choices": list(FLAGS), "default": "raw"},
        },
    },
    "sops_path": {"type": "str"},
    **NOTES_OPTION,  # every task has notes, but so may each entry of a stack
}

# Ansible would quote an entry of the wrong type, with any secret in it. So we check the entries.
PATCHES: Spec = {"patches": {"type": "list", "elements": "raw"}}

CRANE: Spec = {"crane_path": {"type": "str"}}

REGISTRY_ACCESS: Spec = {
    "username": {"type": "str"},
    "password": {"type": "str", "no_log": True},
    "ca_file": {"type": "str"},
    "plain_http": {"type": "bool", "default": False},
}

REGISTRIES: Spec = {
    "registries": {
        "type": "list",
        "elements": "dict",
        "options": {"host": {"type": "str", "required": True}, **REGISTRY_ACCESS},
    }
}

ASSUMED_CLUSTER: Spec = {"kube_version": {"type": "str"}, "api_versions": {"type": "list", "elements": "str"}}

# What else decides the values that a deployment gives a chart, and how it judges them.
AS_DEPLOYED: Spec = {
    "dependency_update": {"type": "bool", "default": False, "aliases": ["dep_up"]},
    "reset_values": {"type": "bool"},
    "reuse_values": {"type": "bool"},
    "reset_then_reuse_values": {"type": "bool", "default": False},
    "secret_keys": {"type": "list", "elements": "str", "no_log": False},
    "ignore_findings": {
        "type": "list",
        "elements": "dict",
        "options": {"kind": {"type": "str"}, "key": {"type": "str", "no_log": False}},
    },
}

CLUSTER: Spec = {
    "kubectl_path": {"type": "str"},
    "kubeconfig": {"type": "raw", "aliases": ["kubeconfig_path"], "fallback": (env_fallback, ["K8S_AUTH_KUBECONFIG"])},
    "context": {"type": "str", "aliases": ["kube_context"], "fallback": (env_fallback, ["K8S_AUTH_CONTEXT"])},
    "host": {"type": "str", "fallback": (env_fallback, ["K8S_AUTH_HOST"])},
    "api_key": {"type": "str", "no_log": True, "fallback": (env_fallback, ["K8S_AUTH_API_KEY"])},
    "ca_cert": {"type": "str", "aliases": ["ssl_ca_cert"], "fallback": (env_fallback, ["K8S_AUTH_SSL_CA_CERT"])},
    "validate_certs": {"type": "bool", "aliases": ["verify_ssl"], "fallback": (env_fallback, ["K8S_AUTH_VERIFY_SSL"])},
}

# How Helm changes a release, by a deployment or a rollback.
OPERATION: Spec = {
    "wait": {"type": "bool", "default": False},
    "wait_for": {
        "type": "list",
        "elements": "dict",
        "options": {
            "kind": {"type": "str", "required": True},
            "name": {"type": "str", "required": True},
            "namespace": {"type": "str"},
            "api_version": {"type": "str"},
            "condition": {"type": "str"},
            "field": {"type": "str"},
            "value": {"type": "raw"},
        },
    },
    "wait_ignore": {"type": "list", "elements": "dict", "options": {"kind": {"type": "str"}, "name": {"type": "str"}}},
    "timeout": {"type": "raw", "default": "5m", "aliases": ["wait_timeout"]},
    "fail_fast": {"type": "bool", "default": False},
    "fail_fast_after": {"type": "raw", "default": "30s"},
    "take_over_after": {"type": "raw"},
    "disable_hooks": {"type": "bool", "default": False, "aliases": ["disable_hook"]},
    "history_max": {"type": "int"},
    "force": {"type": "bool", "default": False},
    "protect_data": {"type": "bool"},
    "allow_deletes": {"type": "list", "elements": "str"},
}

# How a release is deployed. split_options takes these for one subchart.
POLICY: Spec = {
    **OPERATION,
    "rollback_on_failure": {"type": "bool", "default": False, "aliases": ["atomic"]},
    "cleanup_on_fail": {"type": "bool", "default": False},
    "wait_for_jobs": {"type": "bool", "default": False},
    "test": {"type": "bool", "default": False},
    "strict_values": {"type": "bool", "default": False},
    "server_validation": {"type": "bool", "default": True},
    "drift": {"type": "str", "choices": ["report", "repair", "ignore"], "default": "report"},
    "drift_ignore": {
        "type": "list",
        "elements": "dict",
        "options": {
            "kind": {"type": "str"},
            "name": {"type": "str"},
            "namespace": {"type": "str"},
            "fields": {"type": "list", "elements": "str"},
        },
    },
    "crds": {"type": "str", "choices": ["upgrade", "create", "skip"], "default": "upgrade"},
    "skip_crds": {"type": "bool", "default": False},
    "convert_legacy": {"type": "bool", "default": False},
    "purge": {"type": "bool", "default": True},
    "take_ownership": {"type": "bool", "default": False},
    "skip_schema_validation": {"type": "bool", "default": False},
    "post_renderer": {"type": "str"},
    "image_registry": {"type": "str"},
    "ignore_images": {"type": "list", "elements": "str"},
    "check_images": {"type": "bool", "default": False},
    "server_side": {"type": "str", "choices": ["auto", "true", "false"]},
    "force_conflicts": {"type": "bool", "default": True},
}

RELEASE: Spec = {
    "name": {"type": "str", "required": True, "aliases": ["release_name"]},
    "namespace": {"type": "str", "aliases": ["release_namespace"]},
    "create_namespace": {"type": "bool", "default": False},
    "namespace_labels": {"type": "dict"},
    "state": {"type": "str", "choices": ["present", "absent"], "default": "present", "aliases": ["release_state"]},
    **SOURCES,
    **PATCHES,
    "update_repo_cache": {"type": "bool"},
    "replace": {"type": "bool", "default": False},
    **AS_DEPLOYED,
    **POLICY,
    **CRANE,
    **REGISTRIES,
    "extra_args": {"type": "list", "elements": "str"},
    "split": {"type": "bool", "default": False},
    "keep_layout": {"type": "bool", "default": False},
    "split_order": {"type": "list", "elements": "list"},
    "split_options": {"type": "dict"},
    "only": {"type": "list", "elements": "str"},
    "prune": {"type": "bool", "default": False},
}

# What an entry of a stack takes beyond RELEASE.
STACKED: Spec = {
    "needs": {"type": "list", "elements": "str"},
    "umbrella_files": {"type": "list", "elements": "str"},
    "enabled": {"type": "bool", "default": True},
    "labels": {"type": "dict"},
    "inherit": {
        "type": "list",
        "elements": "str",
        "choices": ["override_files", "values", "set_values", "patches", "labels", "needs", "namespace_labels"],
    },
}

# What helm_stack and render_info take for the whole stack.
STACK: Spec = {
    "releases": {"type": "list", "elements": "dict", "required": True},
    "defaults": {"type": "dict"},
    "state": {"type": "str", "choices": ["present", "absent"], "default": "present"},
    "only": {"type": "list", "elements": "str"},
    "name": {"type": "str"},
    "instance": {"type": "str"},
    "prune": {"type": "bool", "default": False},
}

RUN: Spec = {
    "parallel": {"type": "int"},
    "save_plan": {"type": "str"},
    "require_plan": {"type": "raw"},
    "lock": {"type": "raw"},
    "diff_detail": {"type": "str", "choices": ["compact", "full"], "default": "compact"},
    "record": {"type": "dict"},
    "rollback_all_on_failure": {"type": "bool", "default": False},
    "secret_values": {"type": "list", "elements": "str", "no_log": False},
    "more_options": {"type": "dict"},  # the action plugin takes it
}
