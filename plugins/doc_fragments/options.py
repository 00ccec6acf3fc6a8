"""Describes the option groups of module_utils/_ansible/options.py. Each option's type and default come from there."""

from __future__ import annotations

from typing import Any

import yaml

from ..module_utils._ansible.options import ASSUMED_CLUSTER, BINARY, CLUSTER, RELEASE, RUN, Spec

_SPEC = {**RELEASE, **RUN, **BINARY, **CLUSTER, **ASSUMED_CLUSTER}
_SHOWN = ("type", "elements", "required", "default", "choices", "aliases")


def _complete(described: dict[str, Any], spec: Spec) -> None:
    for name, option in described.items():
        option.update({key: spec[name][key] for key in _SHOWN if key in spec[name]})
        if "suboptions" in option:
            _complete(option["suboptions"], spec[name]["options"])


def _with_specs(fragments: type) -> type:
    for name in filter(str.isupper, dir(fragments)):
        fragment = yaml.safe_load(getattr(fragments, name))
        _complete(fragment["options"], _SPEC)
        setattr(fragments, name, yaml.safe_dump(fragment))
    return fragments


@_with_specs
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
"""

    SOURCES = r"""
options:
  chart:
    description:
      - A folder or archive on the target, C(repo/name), a URL or an C(oci://) reference.
      - With O(repo_url) or O(chart_tree), the chart's name.
  version:
    description: The version or range of a chart in a repository, registry or tree. By default, the newest.
  chart_tree:
    description:
      - A tree of unbuilt charts on the target, in which O(chart) is looked for.
      - Its dependencies are resolved as M(chartlayers.helm.chart_build) does, in memory.
  repo_url:
    description: The repository that holds O(chart). It need not be added to Helm.
  repo_username:
    description: The user for O(repo_url), a URL or an OCI registry. By default, Helm's stored logins apply.
  repo_password:
    description: That user's password. Helm gets it in a private file.
  repo_ca_file:
    description: A CA bundle on the target that the repository's or registry's certificate is checked against.
  repo_cert_file:
    description: A client certificate on the target, for the repository or registry.
    version_added: 1.1.0
  repo_key_file:
    description: That certificate's key.
    version_added: 1.1.0
  pass_credentials:
    description: Also send the credentials when the repository's index points to another host.
  insecure_skip_tls_verify:
    description: Do not check the repository's or registry's certificate.
  plain_http:
    description: Reach an OCI registry without TLS.
  bundle:
    description:
      - The folder on the target that M(chartlayers.helm.bundle_build) made. The chart then comes from there alone.
      - The other options still say which chart and version is meant.
    version_added: 1.1.0
  bundle_checksum:
    description: The checksum that O(bundle) must have.
    version_added: 1.1.0
  profile:
    description:
      - A folder or C(.tar.gz) on the target, in the profile format of ONAP multicloud.
      - Its values lie over the chart's defaults, and its files replace or join the chart's.
  override_files:
    description:
      - Values files on the target, or URLs. A later file wins, and each wins over O(profile).
      - A relative path starts in the module's working directory, as that of O(chart) does.
      - A file that SOPS encrypted is decrypted, and all its values are secret.
  values:
    description: Values that win over O(override_files). They stay out of command lines and logs.
  set_values:
    description:
      - Helm's C(--set) options, which win over all other layers.
      - Helm gets their values in private files. Only an integer of the type V(raw) stands on its command line, since
        Helm takes an integer in no other way. One under a secret key is refused, so give it the type V(string).
    suboptions:
      value:
        description: The option's argument, such as C(image.tag=2.1).
      value_type:
        description: V(raw) stands for C(--set), and each other choice for C(--set-) with that name.
  sops_path:
    description: The C(sops) program, which only an encrypted file needs. By default it is looked for on C(PATH).
    version_added: 1.1.0
"""

    CRANE = r"""
options:
  crane_path:
    description: The C(crane) program, which moves and looks up images. By default it is looked for on C(PATH).
"""

    REGISTRIES = r"""
options:
  registries:
    description:
      - How C(crane) reaches image registries. One that is not listed gets the login of an OCI chart on its host, or
        else Docker's stored logins.
    suboptions:
      host:
        description: The registry, as C(host[:port]).
      username:
        description: The user.
      password:
        description: That user's password. C(crane) gets it in a private file.
      ca_file:
        description: A CA bundle on the target that the registry's certificate is checked against.
      plain_http:
        description: Reach the registry without TLS, or without checking its certificate.
"""

    ASSUMED_CLUSTER = r"""
options:
  kube_version:
    description: The version of Kubernetes that the templates see. By default, the one built into Helm.
  api_versions:
    description: APIs that the templates see beyond the built-in ones, such as V(monitoring.coreos.com/v1).
"""

    AS_DEPLOYED = r"""
options:
  dependency_update:
    description: Resolve the dependencies that a chart folder lacks, in memory. The folder is not changed.
  reset_values:
    description:
      - By default the task's layers alone decide the values, unless one of the two options that reuse values is set.
        V(true) beside one of them is an error.
      - With V(false) and neither of them, the release keeps its values if the task gives none at all.
    version_added: 1.1.0
  reuse_values:
    description:
      - Lay the task's layers over the values of the release's last good revision, and keep that revision's defaults
        in place of the new chart's.
    version_added: 1.1.0
  reset_then_reuse_values:
    description: Lay the task's layers over the values of that revision, and take the new chart's defaults.
    version_added: 1.1.0
  secret_keys:
    description:
      - Dotted keys whose values are secret whatever their source, with all below them. C(*) stands for any text.
    version_added: 1.1.0
  ignore_findings:
    description: Findings that are neither shown nor held against the values. An entry needs a kind, a key, or both.
    version_added: 1.1.0
    suboptions:
      kind:
        description: The finding's kind, such as V(quoted_boolean).
      key:
        description: Its dotted key, or one above it. C(*) stands for any text.
"""

    CLUSTER = r"""
options:
  kubectl_path:
    description: The C(kubectl) program. By default it is looked for beside C(helm), then on C(PATH).
  kubeconfig:
    description: The path of a kubeconfig on the target, or its content. By default E(K8S_AUTH_KUBECONFIG), then Helm's.
  context:
    description: The context to use. By default E(K8S_AUTH_CONTEXT), then Helm's.
  host:
    description: The API server's URL, in place of the context's. By default E(K8S_AUTH_HOST).
  api_key:
    description: A bearer token, in place of the context's user. By default E(K8S_AUTH_API_KEY).
  ca_cert:
    description: The API server's CA bundle, in place of the context's. By default E(K8S_AUTH_SSL_CA_CERT).
  validate_certs:
    description: Whether the API server's certificate is checked. By default E(K8S_AUTH_VERIFY_SSL), then the context's.
requirements:
  - kubectl 1.23 or newer
"""

    OPERATION = r"""
options:
  name:
    description: The release's name.
  namespace:
    description: The release's namespace. By default, that of the context.
  wait:
    description:
      - Wait until the release's objects are ready, also if nothing changes. Dependants start only then.
      - What can never succeed, such as a failed Job or an invalid image name, fails at once.
  wait_for:
    description: Objects that must exist or meet a condition before the release counts as done. Checked on every run.
    suboptions:
      kind:
        description: Such as V(Deployment).
      name:
        description: The object's name.
      namespace:
        description: By default, the release's.
      api_version:
        description: Needed only if several API groups have a kind of that name.
      condition:
        description: Such as V(Available) or V(Ready=False). Without it, the object only has to exist.
  timeout:
    description:
      - Seconds, or a duration such as V(10m).
      - It bounds each wait on its own, such as for another run's lock, a hook, O(wait) and O(wait_for).
  fail_fast:
    description:
      - Give up when a new pod has crashed twice, or when a pod has been stuck for O(fail_fast_after). Implies O(wait).
      - Leave it off for pods that crash until something else is up.
    version_added: 1.1.0
  fail_fast_after:
    description:
      - How long a pod may be unable to pull its image, find its Secret or ConfigMap, or be scheduled.
      - Seconds, or a duration. Raise it where an autoscaler must first add a node.
    version_added: 1.1.0
  take_over_after:
    description:
      - Take over a release that another tool left pending, once it is older than this. Seconds, or a duration.
      - Not needed for this collection's own interrupted runs.
  disable_hooks:
    description: Run no hooks. CRDs behind hooks are still applied.
  history_max:
    description: How many revisions Helm keeps; V(0) keeps all. By default, Helm's 10.
  force:
    description: Have Helm replace objects instead of patching them.
  protect_data:
    description:
      - Fail before any write if the run would delete or replace a volume claim, a volume or a Namespace, leave a
        StatefulSet's claims behind, or draw a new random password beside a volume.
      - It is on unless the release has C(state=absent). Set it to V(true) to protect such a release too.
    version_added: 1.1.0
  allow_deletes:
    description:
      - The data that the run may delete, leave behind or regenerate in spite of O(protect_data).
      - Each entry is C(Kind/name), such as V(PersistentVolumeClaim/cache-*). A refusal prints the list to give.
    version_added: 1.2.0
"""

    DRIFT_IGNORE = r"""
options:
  drift_ignore:
    description: What does not count as drift. In each part C(*) stands for any text, and a missing part matches all.
    suboptions:
      kind:
        description: The object's kind.
      name:
        description: The object's name.
      namespace:
        description: The object's namespace.
      fields:
        description: Paths as a result's C(drift) spells them, each with all below it. Without them, the whole object.
"""

    MORE = r"""
options:
  more_options:
    description: Further options of this module, for a task that computes them. They win over the task's others.
    version_added: 1.2.0
"""

    RELEASE = r"""
options:
  create_namespace:
    description: Create the namespace if it is missing.
  state:
    description: V(absent) uninstalls the release. Its CRDs stay.
  update_repo_cache:
    description: Run C(helm repo update) for later tasks. This module always reads an index anew, into a private folder.
  replace:
    description: Changes nothing, since a failed or uninstalled release is always installed over.
    version_added: 1.1.0
  server_side:
    description: Whether Helm 4 applies objects on the server. By default V(auto), which keeps a release's method.
    version_added: 1.1.0
  force_conflicts:
    description: Under server-side apply, overwrite a field that someone else has set, as Helm 3 does.
    version_added: 1.1.0
  rollback_on_failure:
    description:
      - Return to the last good revision if an upgrade, its waits or its tests fail. Implies O(wait).
      - A failed first install is left as it is, with its volumes.
  cleanup_on_fail:
    description: Delete the objects that a failed upgrade added, but never a volume.
    version_added: 1.1.0
  wait_for_jobs:
    description: With O(wait), a change is done only when the release's Jobs have completed.
    version_added: 1.1.0
  test:
    description:
      - Run the chart's tests after a change, and on any revision on which they have not passed. Implies O(wait).
    version_added: 1.1.0
  strict_values:
    description:
      - Fail before any change if the values have findings. Otherwise they warn.
      - A value that would not reach the chart as it was written, such as an unquoted tag V(1.10), fails in any case.
  server_validation:
    description:
      - Before the first write, have the server check each changed object by a dry run, and check the record's size.
      - Turn it off if the run itself removes the cause of a refusal, in a way that cannot be foreseen.
    version_added: 1.1.0
  drift:
    description:
      - What to do about objects of an unchanged release that were deleted or edited by hand.
      - V(report) warns and returns them. V(repair) restores them from the stored manifest, with no new revision.
  crds:
    description:
      - What to do with CRDs from C(crds/), templates and hooks. They are applied first, and never deleted.
      - V(upgrade) creates and updates them, V(create) only creates missing ones, and V(skip) leaves them alone.
  skip_crds:
    description: The same as O(crds=skip).
  convert_legacy:
    description: Convert objects whose API the cluster no longer serves, in the chart and in the stored manifest.
  purge:
    description: With V(false), an uninstalled release keeps its history.
  take_ownership:
    description: Adopt objects that exist but do not belong to the release.
  skip_schema_validation:
    description: Do not check the values against C(values.schema.json). Needs Helm 3.16.
  image_registry:
    description:
      - Point every image at this C(host[:port][/prefix]), where M(chartlayers.helm.bundle_push) puts it.
      - A warning names what looks like an image but cannot be moved.
    version_added: 1.1.0
  ignore_images:
    description: Names or globs of images that are not moved, looked up, bundled or warned of.
    version_added: 1.1.0
  check_images:
    description: Before the first write, look up each image of a release that changes, and fail if any is missing.
    version_added: 1.1.0
  post_renderer:
    description:
      - A program for Helm 3, or a plugin's name for Helm 4.
      - Its output counts as an input, so it runs on every run, and an edit of any file that it reads is an upgrade.
  extra_args:
    description:
      - Further words for C(helm install) and C(helm upgrade). A flag that has an option here sets that option.
      - Those for the download, such as C(--devel), C(--verify) and C(--registry-config), go to C(helm pull).
      - A C(--set) flag becomes an entry of O(set_values). A flag that has no option here stands on Helm's command line,
        which other users of the target can read.
  split:
    description:
      - Deploy an umbrella chart as one release C(<name>-<subchart>) for each enabled subchart, and one for the parent.
      - An existing release cannot change between whole and split.
  keep_layout:
    description: An existing release stays whole or split as it is, and O(split) decides only for a new one.
  split_order:
    description: Lists of subcharts that go first, one list after another. The parent goes before them all.
  split_options:
    description:
      - Options for single subcharts, by the subchart's name.
      - Those on how to deploy can be given, such as O(wait_for), O(timeout), O(test) and O(drift_ignore).
  only:
    description: With O(split), work only on the subcharts with these names or globs. O(name) stands for the parent.
  prune:
    description: With O(split), uninstall the releases of subcharts that are no longer enabled. Otherwise they warn.
"""

    RUN = r"""
options:
  parallel:
    description: How many releases are worked on at once. By default, the number of CPUs that the module may use on
      the target. In a container that is its CPU limit, rounded up.
  save_plan:
    description:
      - A file on the target. The task runs as in check mode, and writes its plan there as JSON, also under C(--check).
      - It is C(changed) if the plan would change the cluster.
      - With V(/dev/null), the plan is only returned.
    version_added: 1.1.0
  require_plan:
    description:
      - A file on the target that O(save_plan) wrote, or its content.
      - Unless the cluster, the inputs, the starting revisions and the deletions are those of that plan, the task fails
        before any write.
    version_added: 1.1.0
  diff_detail:
    description:
      - V(compact) lists a new release's objects, and sums up CRDs and changes of version labels.
      - V(full) shows every object that changes.
    version_added: 1.1.0
  secret_values:
    description: Texts to mask in the result. The vault values that reach the task are added to them.
    version_added: 1.1.0
  more_options:
    description:
      - Further options of this module, which win over the task's others and over C(module_defaults).
        A stack's C(defaults) are merged key by key.
      - It serves a task that computes its options, where Ansible would warn about templated C(args).
    version_added: 1.1.0
attributes:
  check_mode:
    description: Makes every check and decision, and changes nothing.
    support: full
  diff_mode:
    description: Shows the plan, then the objects that change or have drifted. Secrets are masked, but shown as changed.
    support: full
  async:
    description: Runs in the background, without live progress.
    support: full
"""
