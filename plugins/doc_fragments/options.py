"""Documentation of the option groups in module_utils/_ansible/options.py."""

from __future__ import annotations


class ModuleDocFragment:
    # Every module that runs Helm has this. Its own attributes win, and so do those of a fragment that it lists earlier.
    DOCUMENTATION = r"""
author: The chartlayers.helm contributors
attributes:
  check_mode:
    description: Can run in check mode.
    support: full
  diff_mode:
    description: Shows no diff.
    support: none
requirements:
  - Python 3.9 or newer, and PyYAML with libyaml
  - Helm 3.14 or newer, or Helm 4
options:
  binary_path:
    description: The C(helm) program. By default it is looked for on C(PATH).
    type: str
  _controller:
    description: Do not set this option. The module's action plugin uses it to pass on what only the controller knows.
    type: dict
"""

    # For the modules that run no Helm.
    NOTES = r"""
options:
  _controller:
    description: Do not set this option. The module's action plugin uses it to pass on what only the controller knows.
    type: dict
"""

    SOURCES = r"""
options:
  chart:
    description:
      - A folder or archive on the target, C(repo/name), a URL or an C(oci://) reference.
      - With O(repo_url) or O(chart_tree), the chart's name.
    type: str
    aliases: [chart_ref]
  manifests:
    description:
      - Plain Kubernetes objects, which are deployed as a release in place of O(chart). Braces in them stay text.
      - An entry is an object, a URL, or the path of a file, a folder or a glob. Each path must stand for a file.
      - An absolute path is on the target. A relative path is on the controller, and so is a C(.j2) template.
      - The release takes no values, so O(override_files) has no effect on it.
    type: list
    elements: raw
    version_added: 1.2.0
  version:
    description: The version or range of a chart in a repository, registry or tree. By default, the newest.
    type: str
    aliases: [chart_version]
  chart_tree:
    description:
      - A tree of unbuilt charts on the target, in which O(chart) is looked for.
      - Its dependencies are resolved as M(chartlayers.helm.chart_build) does, in memory.
    type: str
  repo_url:
    description: The repository that holds O(chart). It need not be added to Helm.
    type: str
    aliases: [chart_repo_url]
  repo_username:
    description: The user for O(repo_url), a URL or an OCI registry. By default, Helm's stored logins apply.
    type: str
  repo_password:
    description: That user's password. Helm gets it in a private file.
    type: str
  repo_ca_file:
    description: A CA bundle on the target that the repository's or registry's certificate is checked against.
    type: str
  repo_cert_file:
    description: A client certificate on the target, for the repository or registry.
    type: str
    version_added: 1.1.0
  repo_key_file:
    description: That certificate's key.
    type: str
    version_added: 1.1.0
  pass_credentials:
    description: Also send the credentials when the repository's index points to another host.
    type: bool
    default: false
  insecure_skip_tls_verify:
    description: Do not check the repository's or registry's certificate.
    type: bool
    default: false
    aliases: [skip_tls_certs_check]
  plain_http:
    description: Reach an OCI registry without TLS.
    type: bool
    default: false
  bundle:
    description:
      - The folder on the target that M(chartlayers.helm.bundle_build) made. The chart then comes from there alone.
      - The other options still say which chart and version is meant.
    type: str
    version_added: 1.1.0
  bundle_checksum:
    description: The checksum that O(bundle) must have.
    type: str
    version_added: 1.1.0
  profile:
    description:
      - A folder or C(.tar.gz) on the target, in the profile format of ONAP multicloud.
      - Its values lie over the chart's defaults, and its files replace or join the chart's.
    type: str
  override_files:
    description:
      - Values files on the target, or URLs. A later file wins, and each wins over O(profile).
      - A relative path starts in the module's working directory, as that of O(chart) does.
      - A file that SOPS encrypted is decrypted, and all its values are secret.
    type: list
    elements: str
    aliases: [values_files]
  values:
    description: Values that win over O(override_files). They stay out of command lines and logs.
    type: dict
    aliases: [release_values]
  set_values:
    description:
      - Helm's C(--set) options, which win over all other layers.
      - Helm gets their values in private files. Only an integer of the type V(raw) stands on its command line, since
        Helm takes an integer in no other way. One under a secret key is refused, so give it the type V(string).
    type: list
    elements: dict
    suboptions:
      value:
        description: The option's argument, such as C(image.tag=2.1).
        type: str
        required: true
      value_type:
        description: V(raw) stands for C(--set), and each other choice for C(--set-) with that name.
        type: str
        choices: [json, raw, string, file, literal]
        default: raw
  sops_path:
    description: The C(sops) program, which only an encrypted file needs. By default it is looked for on C(PATH).
    type: str
    version_added: 1.1.0
"""

    PATCHES = r"""
options:
  patches:
    description:
      - Changes to the rendered objects and hooks, which the kustomize inside C(kubectl) applies in this order.
      - An entry has C(target) and C(patch). C(patch) is a map for a strategic merge, a list of JSON 6902 operations,
        or the YAML text of either.
      - C(target) takes C(group), C(version), C(kind), C(name) and C(namespace), which are regular expressions, and
        C(labelSelector) and C(annotationSelector).
      - A deployment fails if a patch matches no object, unless the entry has C(optional) set to V(true).
    type: list
    elements: raw
    version_added: 1.2.0
"""

    CRANE = r"""
options:
  crane_path:
    description: The C(crane) program, which moves and looks up images. By default it is looked for on C(PATH).
    type: str
"""

    REGISTRIES = r"""
options:
  registries:
    description:
      - How C(crane) reaches image registries. One that is not listed gets the login of an OCI chart on its host, or
        else Docker's stored logins.
    type: list
    elements: dict
    suboptions:
      host:
        description: The registry, as C(host[:port]).
        type: str
        required: true
      username:
        description: The user.
        type: str
      password:
        description: That user's password. C(crane) gets it in a private file.
        type: str
      ca_file:
        description: A CA bundle on the target that the registry's certificate is checked against.
        type: str
      plain_http:
        description: Reach the registry without TLS, or without checking its certificate.
        type: bool
        default: false
"""

    ASSUMED_CLUSTER = r"""
options:
  kube_version:
    description: The version of Kubernetes that the templates see. By default, the one built into Helm.
    type: str
  api_versions:
    description: APIs that the templates see beyond the built-in ones, such as V(monitoring.coreos.com/v1).
    type: list
    elements: str
"""

    AS_DEPLOYED = r"""
options:
  dependency_update:
    description: Resolve the dependencies that a chart folder lacks, in memory. The folder is not changed.
    type: bool
    default: false
    aliases: [dep_up]
  reset_values:
    description:
      - By default the task's layers alone decide the values, unless one of the two options that reuse values is set.
        V(true) beside one of them is an error.
      - With V(false) and neither of them, the release keeps its values if the task gives none at all.
    type: bool
    version_added: 1.1.0
  reuse_values:
    description:
      - Lay the task's layers over the values of the release's last good revision, and keep that revision's defaults
        in place of the new chart's.
    type: bool
    version_added: 1.1.0
  reset_then_reuse_values:
    description: Lay the task's layers over the values of that revision, and take the new chart's defaults.
    type: bool
    default: false
    version_added: 1.1.0
  secret_keys:
    description:
      - Dotted keys whose values are secret whatever their source, with all below them. C(*) stands for any text.
    type: list
    elements: str
    version_added: 1.1.0
  ignore_findings:
    description: Findings that are neither shown nor held against the values. An entry needs a kind, a key, or both.
    type: list
    elements: dict
    version_added: 1.1.0
    suboptions:
      kind:
        description: The finding's kind, such as V(quoted_boolean).
        type: str
      key:
        description: Its dotted key, or one above it. C(*) stands for any text.
        type: str
"""

    CLUSTER = r"""
options:
  kubectl_path:
    description: The C(kubectl) program. By default it is looked for beside C(helm), then on C(PATH).
    type: str
  kubeconfig:
    description: The path of a kubeconfig on the target, or its content. By default E(K8S_AUTH_KUBECONFIG), then Helm's.
    type: raw
    aliases: [kubeconfig_path]
  context:
    description: The context to use. By default E(K8S_AUTH_CONTEXT), then Helm's.
    type: str
    aliases: [kube_context]
  host:
    description: The API server's URL, in place of the context's. By default E(K8S_AUTH_HOST).
    type: str
  api_key:
    description: A bearer token, in place of the context's user. By default E(K8S_AUTH_API_KEY).
    type: str
  ca_cert:
    description: The API server's CA bundle, in place of the context's. By default E(K8S_AUTH_SSL_CA_CERT).
    type: str
    aliases: [ssl_ca_cert]
  validate_certs:
    description: Whether the API server's certificate is checked. By default E(K8S_AUTH_VERIFY_SSL), then the context's.
    type: bool
    aliases: [verify_ssl]
requirements:
  - kubectl 1.23 or newer
"""

    OPERATION = r"""
options:
  name:
    description: The release's name.
    type: str
    required: true
    aliases: [release_name]
  namespace:
    description: The release's namespace. By default, that of the context.
    type: str
    aliases: [release_namespace]
  wait:
    description:
      - Wait until the release's objects are ready, also if nothing changes. Dependants start only then.
      - The same rules decide on Helm 3 and Helm 4. A Job is waited for until it ends.
      - What can never succeed, such as a failed Job or an invalid image name, fails at once.
    type: bool
    default: false
  wait_for:
    description: Objects that must exist, meet a condition or have a value. They are checked on every run.
    type: list
    elements: dict
    suboptions:
      kind:
        description: Such as V(Deployment).
        type: str
        required: true
      name:
        description: The object's name, or a glob. At least one object must match, and every match must pass.
        type: str
        required: true
      namespace:
        description: By default, the release's.
        type: str
      api_version:
        description: Needed only if several API groups have a kind of that name.
        type: str
      condition:
        description: Such as V(Available) or V(Ready=False). Without it or a field, the object only has to exist.
        type: str
      field:
        description: A dotted path, such as V(status.phase). Without a value, it must not be empty, V(false) or V(0).
        type: str
        version_added: 1.2.0
      value:
        description: The string, integer or boolean that the field must have. V(null) is the same as no value.
        type: raw
        version_added: 1.2.0
  wait_ignore:
    description: Objects that O(wait) and O(fail_fast) leave out. The result's C(health) still covers them.
    type: list
    elements: dict
    version_added: 1.2.0
    suboptions:
      kind:
        description: Such as V(Job), or a glob. By default, every kind.
        type: str
      name:
        description: The object's name, or a glob. By default, every name.
        type: str
  timeout:
    description:
      - Seconds, or a duration such as V(10m).
      - It bounds each wait on its own, such as for another run's lock, a hook, O(wait) and O(wait_for).
    type: raw
    default: 5m
    aliases: [wait_timeout]
  fail_fast:
    description:
      - Give up when a new pod has crashed twice, or when a pod has been stuck for O(fail_fast_after). Implies O(wait).
      - Leave it off for pods that crash until something else is up.
    type: bool
    default: false
    version_added: 1.1.0
  fail_fast_after:
    description:
      - How long a pod may be unable to pull its image, find its Secret or ConfigMap, or be scheduled.
      - Seconds, or a duration. Raise it where an autoscaler must first add a node.
    type: raw
    default: 30s
    version_added: 1.1.0
  take_over_after:
    description:
      - Take over a release that another tool left pending, once it is older than this. Seconds, or a duration.
      - Not needed for this collection's own interrupted runs.
    type: raw
  disable_hooks:
    description: Run no hooks. CRDs behind hooks are still applied.
    type: bool
    default: false
    aliases: [disable_hook]
  history_max:
    description: How many revisions Helm keeps; V(0) keeps all. By default, Helm's 10.
    type: int
  force:
    description: Have Helm replace objects instead of patching them.
    type: bool
    default: false
  protect_data:
    description:
      - Fail before any write if the run would delete or replace a volume claim, a volume or a Namespace, leave a
        StatefulSet's claims behind, or draw a new random password beside a volume.
      - It is on unless the release has C(state=absent). Set it to V(true) to protect such a release too.
    type: bool
    version_added: 1.1.0
  allow_deletes:
    description:
      - The data that the run may delete, leave behind or regenerate in spite of O(protect_data).
      - Each entry is C(Kind/name), such as V(PersistentVolumeClaim/cache-*). A refusal prints the list to give.
    type: list
    elements: str
    version_added: 1.2.0
"""

    DRIFT_IGNORE = r"""
options:
  drift_ignore:
    description: What does not count as drift. In each part C(*) stands for any text, and a missing part matches all.
    type: list
    elements: dict
    suboptions:
      kind:
        description: The object's kind.
        type: str
      name:
        description: The object's name.
        type: str
      namespace:
        description: The object's namespace.
        type: str
      fields:
        description: Paths as a result's C(drift) spells them, each with all below it. Without them, the whole object.
        type: list
        elements: str
"""

    MORE = r"""
options:
  more_options:
    description: Further options of this module, for a task that computes them. They win over the task's others.
    type: dict
    version_added: 1.2.0
"""
