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
      - A path is always on the target, even if a stack's defaults have a C(repo_url). If that C(repo_url) starts with
        C(oci://), start a relative path with C(./).
    type: str
    aliases: [chart_ref]
  manifests:
    description:
      - Plain Kubernetes objects, which are deployed as a release in place of O(chart). Braces in them stay text.
      - An entry is an object, a URL, or the path of a file, a folder or a glob. Each path must stand for a file.
      - An absolute path is on the target. A relative path is on the controller, and so is a C(.j2) template.
      - The release takes no values, so an override file that has any but globals is refused.
    type: list
    elements: raw
    version_added: 1.2.0
  version:
    description:
      - The version of a chart in a repository, registry or tree, or a range of versions. The default is the newest
        version.
      - As in Helm, the version is ignored if the chart is the URL of an archive.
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
    description:
      - The user name for O(repo_url), for a chart's URL or for an OCI registry.
      - By default, the logins that Helm has stored apply. What C(helm repo add) stored is used for a chart or
        dependency that names that repository, its URL, or an archive under its URL.
      - A login in a stack's defaults is never sent for a chart that is written as C(repo/name).
    type: str
  repo_password:
    description: The password of O(repo_username). Helm gets it in a private file, as it does a password in a URL.
    type: str
  repo_ca_file:
    description:
      - A CA bundle on the target that the repository's or registry's certificate is checked against.
      - A dependency is tried with the task's certificates first, and then without them.
    type: str
  repo_cert_file:
    description: A client certificate on the target, for the repository or registry.
    type: str
    version_added: 1.1.0
  repo_key_file:
    description: The private key of O(repo_cert_file).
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
    description:
      - Connect to an OCI registry without TLS. A password is sent by plain HTTP only if you set this option.
      - Helm 3 falls back to plain HTTP if a registry has no certificate, and Helm before 3.18 always uses plain HTTP on
        loopback. To log in to such a registry, you must still set this option.
    type: bool
    default: false
  bundle:
    description:
      - The folder on the target that M(chartlayers.helm.bundle_build) made. The chart is then taken only from this
        bundle.
      - The other options still name the chart and its version.
    type: str
    version_added: 1.1.0
  bundle_checksum:
    description: The checksum that O(bundle) must have.
    type: str
    version_added: 1.1.0
  profile:
    description:
      - A folder or C(.tar.gz) on the target, in the profile format of ONAP multicloud.
      - The profile's values override the chart's defaults, and its values file may be empty. Its files replace or add
        to the chart's files, and missing folders are created.
      - An archive is never unpacked to disk. The limit of 64 MiB counts all members of an archive, but only the listed
        files of a folder.
    type: str
  override_files:
    description:
      - Values files on the target, or URLs. A later file wins, and each wins over O(profile).
      - A relative path starts in the module's working directory, as that of O(chart) does.
      - A file that SOPS encrypted is decrypted, and all its values are secret.
      - Helm gets private copies of the files. Helm 4 would misread a file in UTF-16, a C(%YAML) directive, a last line
        of 4,096 bytes, or a final C(|) block without a newline. Such a file is rewritten in the copy, so that Helm 3
        and Helm 4 get the same values.
    type: list
    elements: str
    aliases: [values_files]
  values:
    description: Values that win over O(override_files). They stay out of command lines and logs.
    type: dict
    aliases: [release_values]
  set_values:
    description:
      - Helm's C(--set) options, which override all other layers.
      - Helm gets the values in private files, with the types that its flags would give them. The exception is an
        integer of the type V(raw), which Helm accepts only on its command line.
      - Such an integer is therefore refused if it has four or more digits and seems to be secret. That is so if
        C(secret_keys) names its key, if its key ends in C(password), or if it is a vault value under a key that looks
        secret. A vault value that is too large to be a port is refused under any key. Give a secret number the type
        V(string).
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
    description:
      - The C(sops) program, which is needed only for encrypted files. By default it is looked for on C(PATH).
      - Encrypted values that have lost their C(sops) section are refused, also in O(values). A whole encrypted object
        further down, such as a C(SopsSecret) for an operator, is passed on as it is. So is a file that C(--set-file)
        names.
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

    # For the modules that apply patches, but reach no cluster.
    KUBECTL = r"""
options:
  kubectl_path:
    description:
      - The C(kubectl) program, which only patches need. By default it is looked for beside Helm, then on C(PATH).
    type: str
    version_added: 1.2.0
"""

    # For the private modules that are given a stack's entries.
    ENTRIES = r"""
options:
  releases:
    description: The entries, as for M(chartlayers.helm.helm_stack).
    type: list
    elements: dict
    required: true
  defaults:
    description: The defaults for each entry.
    type: dict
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
      - By default, the task's layers alone decide the values, unless you set O(reuse_values) or
        O(reset_then_reuse_values). V(true) together with either of those options is an error.
      - With V(false) and neither of those options, the release keeps its values if the task gives no values at all.
        That is what C(helm upgrade) does without a flag.
    type: bool
    version_added: 1.1.0
  reuse_values:
    description:
      - Use the values of the release's last good revision as the lowest layer, and keep the defaults of that revision's
        chart. The new chart's defaults do not apply.
      - A revision is good once it has passed its waits and tests. While no revision is good, the task must give every
        key of the last attempt. To drop such a key, run once without reusing values.
      - A reused secret stays secret. A null stays in the values and goes on removing its key, whereas Helm would bring
        the default back.
    type: bool
    version_added: 1.1.0
  reset_then_reuse_values:
    description: Like O(reuse_values), but with the defaults of the new chart.
    type: bool
    default: false
    version_added: 1.1.0
  secret_keys:
    description:
      - Dotted keys whose values are secret, wherever they come from, even from the chart's defaults. A key covers all
        keys under it, and C(*) matches any text.
      - You need not list a key that looks secret, such as C(password), or the C(value) beside a C(name) that looks
        secret. A value that the chart puts in a Secret is masked in notes and errors. In a diff, such a value is masked
        if it is one line of 12 or more characters.
      - A release remembers its secret keys, even through a C(helm upgrade) or C(helm rollback) by hand. If a deployed
        value becomes secret, the next run records that, reports C(ok) and makes no revision.
    type: list
    elements: str
    version_added: 1.1.0
  ignore_findings:
    description: Findings that are not shown and do not fail the task. An entry needs a kind, a key, or both.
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
    description:
      - The path of a kubeconfig on the target, or its content. The default is E(K8S_AUTH_KUBECONFIG), and then Helm's
        default.
      - The kubeconfig, the context and the variables C(HELM_KUBE*) are read once, and Helm and kubectl get a private
        copy. Certificate and token files are still read where they are. A token that an C(auth-provider) refreshes is
        written back to your kubeconfig, even in check mode.
      - If C(KUBECONFIG) lists several files, the first file that defines an entry wins. A file that defines a context,
        cluster or user twice is refused.
      - O(host), O(api_key), O(ca_cert) and O(validate_certs) each override one setting of the context, and its other
        settings stay.
      - In a pod without a kubeconfig, the pod's service account is used. In a pod, the default namespace is the pod's
        own, unless the context names a namespace.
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
      - Wait until the release's objects are ready, even if nothing changes. The releases that need this release start
        only then.
      - The same rules apply on Helm 3 and Helm 4. They follow kstatus, and add rules for Jobs, the Gateway API and Argo
        Rollouts. A status from before the object's last change does not count. Replicas must have been ready for
        C(minReadySeconds), and a route must be accepted by all its parents.
      - What can never succeed fails at once, such as a failed Job, an invalid image name, or a deleted workload that
        C(drift_ignore) does not name. A Job that is gone counts as ready, so with C(ttlSecondsAfterFinished) set to 0
        its failure may be missed.
      - A pod without a readiness probe must stay ready for 1.5 seconds, or for up to 5 seconds if it was slow to start.
        After a crash, a container must stay up for 10 seconds.
      - If a custom resource is new or changed, and its CRD has the subresource C(status), its operator gets 10 seconds
        to report. That time ends early when the status names the new generation, or when C(Ready), C(Reconciling) or
        C(Stalled) changes.
      - Post-install, post-upgrade and post-rollback hooks start when Helm's own wait ends. Helm 3 ends that wait early
        if a Deployment's C(maxUnavailable) allows it, and ignores custom resources. If Helm's wait fails, or lasts 5
        seconds longer than these rules require, the task finishes the revision in Helm's place. The task fails instead
        if someone has made a later revision by then.
      - A failure names its cause, up to five other objects, the last ten log lines of up to three containers, and up to
        five warning events. A hook's log is saved before Helm deletes the hook.
    type: bool
    default: false
  wait_for:
    description:
      - Objects that must exist, meet a condition or have a value. They need not belong to the release, and they are
        checked on every run.
      - A condition or a field of C(status) does not count while its C(observedGeneration) is older than the object. If
        the status has no such number, a field is taken to be as new as the newest condition.
      - If the run changes one of the release's custom resources that already passed, its operator first gets 10 seconds
        to report.
    type: list
    elements: dict
    suboptions:
      kind:
        description: Such as V(Deployment).
        type: str
        required: true
      name:
        description:
          - The object's name, or a glob. At least one object must match, and every match must pass. Objects that are
            being deleted do not count as matches.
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
        description:
          - A dotted path, such as V(status.phase) or V(status.addresses[0].value).
          - If you give no value, the field must not be empty, V(false) or V(0). Any other string passes, even the
            string C(false).
        type: str
        version_added: 1.2.0
      value:
        description:
          - The string, integer or boolean that the field must have. If the field is a list, one of its entries must
            have this value.
          - V(null) is the same as no value, so you cannot wait for a field to disappear.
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
      - A number of seconds, or a duration such as V(10m).
      - The limit applies to each wait separately, such as the wait for another run's Lease, for a hook, for O(wait) and
        for O(wait_for).
    type: raw
    default: 5m
    aliases: [wait_timeout]
  fail_fast:
    description:
      - Give up when a new pod has crashed twice, or when a pod has been stuck for O(fail_fast_after). Implies O(wait).
      - Leave it off for pods that crash until something else is up.
      - The pods of hooks and tests count too. Pods of older templates, and crashes from before the run, do not count.
        An object that the upgrade does not change is judged only after 20 seconds, and the release's objects are not
        judged while a hook runs.
    type: bool
    default: false
    version_added: 1.1.0
  fail_fast_after:
    description:
      - How long a pod may be unable to pull its image, find its Secret or ConfigMap, be scheduled, or leave the
        back-off after a crash.
      - Give seconds or a duration. Raise it if an autoscaler must first add a node.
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
    description:
      - How many revisions Helm keeps. V(0) keeps all of them, and the default is Helm's 10.
      - The last good revision is kept even after more failed revisions than that.
    type: int
  force:
    description: Have Helm replace objects instead of patching them.
    type: bool
    default: false
  protect_data:
    description:
      - Fail before any change if the run would delete or replace a volume claim, a volume or a Namespace. The task also
        fails if it would leave a StatefulSet's claims behind, or make a new random password in a release that has a
        volume.
      - Outside a Secret, a password is recognized by its name, as in C(DB_PASSWORD) or a line C(password = ...) of a
        ConfigMap.
      - The protection is on unless the release has C(state=absent). Set this option to V(true) to protect such a
        release too.
    type: bool
    version_added: 1.1.0
  allow_deletes:
    description:
      - The data that the run may delete, leave behind or regenerate in spite of O(protect_data).
      - Each entry is C(Kind/name), such as V(PersistentVolumeClaim/cache-*). A refusal prints the list to give.
      - A warning names the data that the run is allowed to lose.
    type: list
    elements: str
    version_added: 1.2.0
"""

    # For the modules that roll back.
    ROLLBACK = r"""
options:
  server_validation:
    description: Before the first write, have the server check each object that goes back, by a dry run.
    type: bool
    default: true
    version_added: 1.2.0
  secret_values:
    description: Texts to mask in the result.
    type: list
    elements: str
"""

    DRIFT_IGNORE = r"""
options:
  drift_ignore:
    description:
      - Objects and fields that do not count as drift. In each part of an entry, C(*) matches any text. A part that you
        leave out matches everything.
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
        description:
          - Paths of fields, written as in the result's C(drift). A path covers all fields under it. Without this list,
            the whole object is ignored.
        type: list
        elements: str
"""

    MORE = r"""
options:
  more_options:
    description: More options of this module, as one dictionary. They override the task's other options.
    type: dict
    version_added: 1.2.0
"""
