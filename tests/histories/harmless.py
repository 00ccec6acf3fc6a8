"""The modules' options that the tester does not draw, and why none of them can change what a run writes."""

from __future__ import annotations

_REASONS = {
    "It says where the chart comes from. The chart is read once, and is then like a local one.": (
        "version chart_tree repo_url repo_username repo_password repo_ca_file repo_cert_file repo_key_file "
        "pass_credentials insecure_skip_tls_verify plain_http bundle bundle_checksum dependency_update lock"
    ),
    "It says how to reach the cluster, which is settled before anything is read.": (
        "kubeconfig context host api_key ca_cert validate_certs"
    ),
    "It names a program.": "binary_path kubectl_path crane_path",
    "It only decides whether a check before the first write refuses the run.": (
        "strict_values ignore_findings skip_schema_validation check_images registries"
    ),
    "It writes only Helm's cache on the target.": "update_repo_cache",
    "It is accepted for kubernetes.core, and changes nothing.": "replace",
    "It only says how soon fail_fast gives up on a pod, and no pod runs here.": "fail_fast_after",
    "It only narrows the objects that wait judges, and the tester draws both verdicts.": "wait_ignore",
    "The role and its action set it, so every step through the role has it.": "more_options keep_layout _controller",
}
HARMLESS_OPTIONS = {option: reason for reason, options in _REASONS.items() for option in options.split()}

HARMLESS_MODULES = {
    "_start_installed": "It starts the other modules, in every step through the role.",
    **dict.fromkeys(
        ("_history", "images_info", "release_info", "render_info", "values_info", "_lock"), "It only reads."
    ),
    **dict.fromkeys(("bundle_build", "bundle_push", "chart_build"), "It writes files or images, but to no cluster."),
    **dict.fromkeys(
        ("chart_upload", "override_file", "override_list"),
        "It writes to no cluster. The role runs it, and the values that the chart saw judge its work.",
    ),
}
