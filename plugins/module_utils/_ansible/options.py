"""Option groups that several modules share. Each has a doc fragment of the same name.

Paths have the type str: Ansible's type path would expand a "$" in a file's name.
"""

from __future__ import annotations

from typing import Any

from ansible.module_utils.basic import env_fallback

from .._values.settings import FLAGS

Spec = dict[str, dict[str, Any]]

BINARY: Spec = {"binary_path": {"type": "str"}}

CHART: Spec = {
    "chart": {"type": "str", "aliases": ["chart_ref"]},
    "version": {"type": "str", "aliases": ["chart_version"]},
    "chart_tree": {"type": "str"},
    "repo_url": {"type": "str", "aliases": ["chart_repo_url"]},
    "repo_username": {"type": "str"},
    "repo_password": {"type": "str", "no_log": True},
    "repo_ca_file": {"type": "str"},
    "pass_credentials": {"type": "bool", "default": False, "no_log": False},
    "insecure_skip_tls_verify": {"type": "bool", "default": False, "aliases": ["skip_tls_certs_check"]},
    "plain_http": {"type": "bool", "default": False},
}

VALUES: Spec = {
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
