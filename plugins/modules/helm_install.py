"""Installs, upgrades or uninstalls one chart."""

from __future__ import annotations

DOCUMENTATION = r"""
module: helm_install
short_description: Install, upgrade or uninstall a Helm release
version_added: 1.0.0
description:
  - Makes a release match its chart and layers. Unchanged inputs make no revision and report C(ok).
  - The layers, lowest first, are the chart's defaults, any reused values, O(profile), O(override_files), O(values) and
    O(set_values).
  - After a failure or a kill, running the task again finishes the work.
  - The option names of C(kubernetes.core.helm) are accepted as aliases.
extends_documentation_fragment:
  - chartlayers.helm.engine
  - chartlayers.helm.options
  - chartlayers.helm.options.sources
  - chartlayers.helm.options.patches
  - chartlayers.helm.options.as_deployed
  - chartlayers.helm.options.cluster
  - chartlayers.helm.options.crane
  - chartlayers.helm.options.registries
  - chartlayers.helm.options.operation
  - chartlayers.helm.options.drift_ignore
notes:
  - An object that leaves the chart is not deleted if it has become a hook, or if a release of the run still refers to
    it and the reference is not optional. References are followed to claims, volumes, Secrets, ConfigMaps,
    ServiceAccounts, StorageClasses and PriorityClasses. Data also stays if a release that cannot be rendered yet, or a
    subchart that O(only) leaves out, might take it over.
  - A Namespace stays if it holds an object that is kept or that belongs to another release. The owner of a kept claim
    stays, and after a failure so does the owner of any claim, Secret or StatefulSet. Unlike C(helm uninstall), an
    uninstall obeys a C(keep) policy that is set only in the cluster.
  - When a failed first install is repeated, a hook that may hold data is not made again. That is a volume, a
    StatefulSet, a custom resource, a random Secret, an edited Secret or ConfigMap, a kept object, or the owner of a
    claim, Secret or StatefulSet. A hook that blocks Helm is deleted only if it holds no data or has the policy
    C(hook-succeeded). Otherwise the task fails, as Helm would.
  - The task corrects what Helm's patch gets wrong. A list with two entries of the same key, such as one port for TCP
    and UDP, ends up as it was rendered. A key that leaves a Secret's C(stringData) is removed from the Secret, unless
    someone has changed its value.
  - If a chart cannot be rendered with dummy secrets, and only values that look secret were the cause, those values are
    searched for as text. The search covers quoting, upper and lower case, SHA-256, JSON, URLs and base64. Otherwise
    every value in the diff is masked, as it is when a release with vault values or O(secret_keys) is uninstalled.
    Errors and warnings then hide every string of 12 or more characters from the release's objects, except names and
    images.
  - Objects and patches that the server quotes in an error are cut out. Control characters in a message are printed as
    escapes, and each further line of a chart's error starts with C(|).
  - After a run was killed while it replaced a StatefulSet for larger volumes, the next deployment, rollback or
    uninstall first restores the StatefulSet. A saved plan still holds. Until then, a preview warns that it cannot tell
    what would be deleted with the StatefulSet.
  - When a StatefulSet is replaced, the new StatefulSet keeps the number of replicas, the fields that others have set,
    and the ownership of its claims. A claim that is already larger keeps its size. The annotation
    C(chartlayers.helm/grown-from) on a claim holds the size that the template may return to. A needed release may turn
    on C(allowVolumeExpansion) in the same run.
  - To see whether a chart reads C(.Capabilities), an unchanged run searches the text of its templates, values and
    files. An API group counts only if its whole name appears there.
options:
  create_namespace:
    description: Create the namespace if it is missing.
    type: bool
    default: false
  namespace_labels:
    description:
      - Labels that the release's namespace must have. They are set before any object or hook, and other labels stay.
      - Each value is a string. A label whose value is null, or that leaves this option, is left as it is.
      - New labels need no revision. A label that someone edits later is drift, and O(drift) says what happens then.
    type: dict
    version_added: 1.2.0
  state:
    description: V(absent) uninstalls the release. Its CRDs stay.
    type: str
    choices: [present, absent]
    default: present
    aliases: [release_state]
  update_repo_cache:
    description: Run C(helm repo update) for later tasks. This module always reads an index anew, into a private folder.
    type: bool
  replace:
    description:
      - Has no effect, because a failed or uninstalled release is always installed again. It is accepted for
        C(kubernetes.core.helm).
    type: bool
    default: false
    version_added: 1.1.0
  server_side:
    description:
      - Whether Helm 4 uses server-side apply. The default, V(auto), keeps the method of an existing release, and
        applies a new release server-side.
      - Server-side apply refuses some charts that Helm 3 deploys. The causes are an unknown field, an empty field of a
        custom resource, a hook with C(generateName), a repeated key in C(env), a control character in a string, and a
        change to the strategy C(Recreate). By default, such a release is applied in Helm 3's way from then on.
    type: str
    choices: [auto, "true", "false"]
    version_added: 1.1.0
  force_conflicts:
    description: Under server-side apply, overwrite a field that someone else has set, as Helm 3 does.
    type: bool
    default: true
    version_added: 1.1.0
  rollback_on_failure:
    description:
      - Return to the last good revision if an upgrade, its waits or its tests fail. Implies O(wait).
      - A failed first install is left as it is, with its volumes.
      - The rollback deletes the objects that only the failed revision has. It keeps volumes, Namespaces, the Secrets
        beside them, adopted objects, and data that was there before the run.
      - A revision that missed its checks, or whose run was killed first, becomes good if a later run finds it unchanged
        and the checks pass. The task does not return to a revision whose copy of a CRD would remove fields or versions
        that are in use.
    type: bool
    default: false
    aliases: [atomic]
  cleanup_on_fail:
    description: Delete the objects that a failed upgrade added, but never a volume.
    type: bool
    default: false
    version_added: 1.1.0
  wait_for_jobs:
    description: With O(wait), the chart's post-install and post-upgrade hooks also wait for the release's Jobs.
    type: bool
    default: false
    version_added: 1.1.0
  test:
    description:
      - Run the chart's tests after a change, and on any revision on which they have not passed. Implies O(wait).
      - If a run only tests an unchanged revision, its action is V(test). That counts as a change, and is never rolled
        back. Helm creates each test's objects again, as it does for any hook.
    type: bool
    default: false
    version_added: 1.1.0
  strict_values:
    description:
      - Fail before any change if the values have findings. By default, findings are warnings. If a release is
        unchanged, the task reports only the findings about values that never reach the chart, such as a section for no
        release.
      - Even without this option, every run refuses a value that would not reach the chart as it was written, such as
        the unquoted tag V(1.10). That includes V(1e3), V(22:22) in a file that Ansible reads, and a word such as V(off)
        as the C(value) of an environment variable. An amount under a key such as C(cpu) or C(ratio) may lose a zero, as
        V(0.50) does.
    type: bool
    default: false
  server_validation:
    description:
      - Before the first write, have the API server check each object and hook with a dry run, and estimate the size of
        Helm's record. An object that the chart has not changed is checked too, if Helm will undo a manual edit to it.
      - A definite refusal fails the task. In the cases below, the object is listed in RV(not_validated) and left to
        Helm. If the server warns only when Helm writes an object, the task shows that warning after Helm has ended.
      - The release also writes something that the server judges the object by. That is a StorageClass, a LimitRange, a
        quota, a Namespace, a webhook, a policy, or the parameters of a ValidatingAdmissionPolicy.
      - Admission refuses a hook, or misses another object. Or the cluster does not serve a hook's kind, but a pod or
        operator of the release may define that kind first. Or a hook exists already, and its delete policy lacks
        C(before-hook-creation).
      - An immutable field changes or a StatefulSet cannot be resized, but the hooks that run first include a Job and
        mention C(delete) or CRDs.
      - The entries of a list lack or share the key by which Helm merges them, as two variables of the same name do.
      - You lack the permission for the dry run, or a webhook is down or accepts no dry runs.
      - Turn this option off if the run itself removes the cause of a refusal in some other way. The steps that grow a
        StatefulSet's volumes are checked even then.
    type: bool
    default: true
    version_added: 1.1.0
  drift:
    description:
      - What to do about objects of an unchanged release that were deleted or edited by hand.
      - V(report) warns and returns them. V(repair) restores them from the stored manifest, with no new revision.
      - Added fields, labels and named list entries are not drift. A list whose entries have no name, port or mount
        path, such as C(args), is compared as a whole.
      - >-
        These fields belong to controllers and are not drift: C(caBundle), the rules of an aggregated ClusterRole, a
        Secret's empty C(tls.crt), C(tls.key) and C(ca.crt), and any other empty value that a controller has filled in.
        An empty string, list or selector that a person has filled in is drift. A person is recognized by the field's
        manager, such as C(kubectl), C(oc), C(k9s), C(curl), a dashboard, Terraform or a Python client.
      - If a value was edited, the chart is rendered to see whether it would keep the edit. If the chart does not
        render, edited values in Secrets are not repaired. If the server fails while it is asked about a spelling, a
        warning says that the drift is unknown.
    type: str
    choices: [report, repair, ignore]
    default: report
  crds:
    description:
      - What to do with CRDs from C(crds/), templates and hooks. They are applied first, and never deleted.
      - V(upgrade) creates and updates them, V(create) only creates missing ones, and V(skip) leaves them alone.
      - Conditions in templates are respected. If a CRD is being deleted, the task waits up to O(timeout) and then
        creates the CRD again.
      - A CRD counts as shared if another release ships it, another tool has edited it, or this release did not install
        it. A shared CRD keeps every version, field, C(enum) choice and subresource, and its conversion webhook. If the
        chart adds nothing, it is not written.
      - A CRD of this release alone keeps the fields that existing resources use, at any depth. It keeps all fields if
        you may not list those resources.
      - Other checks, such as C(required) and C(maximum), follow the chart. Labels, annotations, short names, a
        conversion webhook and a C(caBundle) that others have set are kept.
    type: str
    choices: [upgrade, create, skip]
    default: upgrade
  skip_crds:
    description: The same as O(crds=skip).
    type: bool
    default: false
  convert_legacy:
    description:
      - Convert objects whose API the cluster no longer serves, in the chart and in the stored manifest. Where a default
        has changed, the old default is written out.
      - A workload keeps its old update strategy, history limit and progress deadline, and loses C(rollbackTo) and
        C(templateGeneration). If an existing selector has a label such as C(chart) or C(heritage), the pods keep that
        label's old value, with a warning. The upgrade is refused if a Service, disruption budget or network policy of
        the release selects by that label, or if any other label of the selector would change.
      - In a CRD, the schema, subresources and columns move under each version, and a conversion webhook moves under
        C(webhook). A C(k8s.io) group is marked as unapproved. The schema preserves unknown fields at every level.
        Checks that a structural schema cannot hold, such as C($ref), are dropped with a warning.
      - An autoscaler's metrics get a C(target), and its C(scaleTargetRef) follows the workload to C(apps/v1). A
        PodDisruptionBudget loses an empty selector, so that it still matches no pod. A webhook keeps the old defaults,
        which are the failure policy C(Ignore), the match policy C(Exact), 30 seconds and C(v1beta1) reviews.
      - Fields are renamed or given defaults in EndpointSlices, Events, PriorityLevelConfigurations,
        CertificateSigningRequests and access reviews. Other kinds, such as RBAC, CronJob and NetworkPolicy, get only a
        new C(apiVersion) and the defaults of their alpha versions.
      - >-
        These objects are refused: a PodPreset, ThirdPartyResource, InitializerConfiguration or AuditSink, a webhook
        whose C(sideEffects) is C(Some), a signing request without a signer, a workload with neither a selector nor pod
        labels, and an object with a map or list where the API wants something else.
      - Every built-in object is also corrected against the cluster's OpenAPI schema, even if its API is still served.
        In a custom resource, only C(metadata) is corrected. If a container port is listed twice, a Service must not use
        the second name. The release's own Namespace is left out, with a warning, if it is a hook or already exists
        outside the release.
      - Templates behave as under Helm 2. C(.Capabilities.TillerVersion) is 2.17.0, the output of C(toYaml) ends with a
        newline, and an C(or) between two conditions in parentheses tests only the first condition.
    type: bool
    default: false
  purge:
    description: With V(false), an uninstalled release keeps its history.
    type: bool
    default: true
  take_ownership:
    description:
      - Adopt objects that exist but do not belong to the release. An adopted volume claim keeps its size if it is
        larger than the chart says.
      - This option also lets an inventory host change a release that another host of the inventory deployed.
    type: bool
    default: false
  skip_schema_validation:
    description: Do not check the values against C(values.schema.json). Needs Helm 3.16.
    type: bool
    default: false
  image_registry:
    description:
      - Point every image at this C(host[:port][/prefix]), where M(chartlayers.helm.bundle_push) puts it.
      - With O(bundle), the name of a bundled image is also replaced in arguments, variables and any other text.
      - A warning names what looks like an image but is not moved.
    type: str
    version_added: 1.1.0
  ignore_images:
    description: Names or globs of images that are not moved, looked up, bundled or warned of.
    type: list
    elements: str
    version_added: 1.1.0
  check_images:
    description: Before the first write, look up each image of a release that changes, and fail if any is missing.
    type: bool
    default: false
    version_added: 1.1.0
  post_renderer:
    description:
      - A program, which does not see the chart's hooks. On Helm 4 it may also be the name of a plugin.
      - Its output counts as an input, so it runs on every run, and an edit of any file that it reads is an upgrade.
      - The revision's record holds the text that the program was given, and later runs give it the same text again. A
        record lacks that text if another tool or an earlier version made it, or if the text did not fit. The chart is
        then rendered twice, and the parts that are equal in both renders are compared with the stored manifest.
    type: str
  extra_args:
    description:
      - More arguments for C(helm install) and C(helm upgrade). If a flag has a matching option in this module, it sets
        that option.
      - Flags for the download, such as C(--devel), C(--verify) and C(--registry-config), go to C(helm pull).
      - A C(--set) flag becomes an entry of O(set_values). A flag without a matching option appears on Helm's command
        line, where other users of the target can read it.
    type: list
    elements: str
  split:
    description:
      - Deploy an umbrella chart as one release C(<name>-<subchart>) for each enabled subchart, and one for the parent.
      - An existing release cannot change between whole and split.
      - A subchart can call a named template of the parent or of a sibling. If several charts define the same name, the
        same definition wins as in the whole umbrella. The parent can read a subchart's values and C(.Subcharts), but
        cannot open its C(crds/). If the parent uses C(.Values), C(.Subcharts) or its context as a whole, any change of
        values upgrades it.
      - If a chart computes the name of a template, every template whose name could fit counts as called. A chart that
        passes decoded or edited text to C(tpl) counts as calling and reading everything. Another release's template is
        found if its name appears in a value or in a template's string, whole or in up to three parts.
      - A call that cannot be followed fails the render, and never uses the wrong template. If you add an overriding
        template for such a call, that is noticed only at the release's next change.
      - Helm leaks a subchart's defaults to its siblings if they lie three or more levels under C(global). A split
        umbrella does not.
    type: bool
    default: false
  keep_layout:
    description: An existing release stays whole or split as it is, and O(split) decides only for a new one.
    type: bool
    default: false
  split_order:
    description:
      - Lists of subcharts, in the order in which to deploy them. The parent goes first, then each list in turn, and
        then all other subcharts. An uninstall goes in reverse.
    type: list
    elements: list
  split_options:
    description:
      - Options for single subcharts, under each subchart's name.
      - You can give the options that say how to deploy, such as O(wait_for), O(timeout), O(test) and O(drift_ignore).
    type: dict
  only:
    description: With O(split), work only on the subcharts with these names or globs. O(name) stands for the parent.
    type: list
    elements: str
  prune:
    description:
      - With O(split), uninstall the releases of subcharts that are no longer enabled. By default they stay, with a
        warning. Nothing is pruned if you set O(only).
    type: bool
    default: false
seealso:
  - module: chartlayers.helm.helm_stack
  - module: chartlayers.helm.values_info
"""

EXAMPLES = r"""
- name: Deploy a chart with two layers
  chartlayers.helm.helm_install:
    name: shop
    namespace: "{{ shop_namespace }}"
    create_namespace: true
    chart: "{{ playbook_dir }}/charts/shop"
    override_files:
      - "{{ playbook_dir }}/site.yaml"
    values:
      replicas: 3
    drift: repair
    drift_ignore:
      - kind: Deployment
        fields: [spec.replicas]
    wait_for:
      - kind: Deployment
        name: shop

- name: Remove it again
  chartlayers.helm.helm_install:
    name: shop
    namespace: "{{ shop_namespace }}"
    state: absent
"""

RETURN = r"""
name:
  description: The release's name.
  type: str
  returned: unless the input was refused
namespace:
  description: The release's namespace.
  type: str
  returned: unless the input was refused
action:
  description: What was done, or in check mode would be.
  type: str
  returned: unless the input was refused
  choices: [none, install, upgrade, repair, test, label, uninstall, skipped]
reasons:
  description: The reasons for that action.
  type: list
  elements: str
  returned: unless the input was refused
  sample: [the values changed]
revision:
  description: The latest revision after the task, or V(0).
  type: int
  returned: unless the input was refused
status:
  description: Helm's status of that revision, or V(absent).
  type: str
  returned: unless the input was refused
  sample: deployed
release_status:
  description:
    - What C(kubernetes.core.helm) returns as C(status), without the values.
    - It has C(name), C(namespace) and C(status). If the release exists, it also has
      C(revision), C(chart), C(updated) and C(app_version) or C(appversion).
  type: dict
  returned: success
  version_added: 1.1.0
stdout:
  description: After a change, the release's name, namespace, status, revision and masked notes, as Helm prints them.
  type: str
  returned: always
  version_added: 1.1.0
stderr:
  description: After a failure, the first line of its message.
  type: str
  returned: always
  version_added: 1.1.0
chart:
  description: The name of that revision's chart. Null if there is no release, as are the two versions.
  type: str
  returned: unless the input was refused
  version_added: 1.1.0
chart_version:
  description: That chart's version.
  type: str
  returned: unless the input was refused
  version_added: 1.1.0
app_version:
  description: That chart's C(appVersion).
  type: str
  returned: unless the input was refused
  version_added: 1.1.0
notes:
  description: What its C(NOTES.txt) rendered, masked.
  type: str
  returned: unless the input was refused
  version_added: 1.1.0
health:
  description: V(ready), V(progressing) or V(failed), as the task ends. Null if there is no release, or no answer.
  type: str
  returned: unless the input was refused
  version_added: 1.1.0
unhealthy:
  description: The C(kind), C(namespace), C(name) and C(reason) of each object that is not ready.
  type: list
  elements: dict
  returned: unless the input was refused
  version_added: 1.1.0
override_files:
  description: The files that were laid over the chart, in order.
  type: list
  elements: str
  returned: unless the input was refused
drift:
  description: The objects that had drifted, with the fields but not their values.
  type: list
  elements: dict
  returned: unless the input was refused
  sample: [{kind: Deployment, namespace: shop, name: web, state: edited, fields: [spec.replicas]}]
conversions:
  description: For each converted object, its C(kind), C(name), C(source), C(changes) and C(warnings).
  type: list
  elements: dict
  returned: unless the input was refused
deletes:
  description:
    - The C(kind), C(namespace) and C(name) of each object that was deleted, or in check mode would be. Hooks aside.
    - A Namespace stands for all that is in it. Its volume claims are listed too.
  type: list
  elements: dict
  returned: unless the input was refused
  version_added: 1.1.0
  sample: [{kind: PersistentVolumeClaim, namespace: shop, name: data}]
not_validated:
  description: The C(kind), C(namespace) and C(name) of each object that the server could not judge, and the C(reason).
  type: list
  elements: dict
  returned: unless the input was refused
  version_added: 1.1.0
findings:
  description: The mistakes in the values, as M(chartlayers.helm.values_info) returns them.
  type: list
  elements: dict
  returned: unless the input was refused
  version_added: 1.1.0
cluster:
  description: The C(context) and the C(server) that the run used.
  type: dict
  returned: unless the input was refused
  version_added: 1.2.0
plan:
  description:
    - The plan that O(save_plan) wrote. Its C(format) is V(1).
    - C(cluster) has the C(context) and the C(server), which are only for the reader and are not compared. C(summary)
      has the printed plan's lines, from the cluster to the changed values.
    - Each entry of C(releases) has C(name), C(namespace), C(action), C(reasons), the starting C(revision) and
      C(status), C(chart_version) with C(from) and C(to), and the counts C(added) and C(changed). It also has the lists
      C(deletes), C(takes_over), C(hooks), C(crds), C(resizes), C(restarts), C(findings), C(drift), C(not_validated),
      C(server_warnings), C(values) and C(diff). An entry of C(diff) has C(title) and C(text). C(new_objects) has the
      C(group), C(kind), C(namespace) and C(name) of each object that joins the release, hooks and CRDs aside.
    - C(digests), at the top and in each release, holds what O(require_plan) compares. Each digest is an HMAC. Its key
      is the UID of the Namespace C(kube-system), or of a release's Namespace if you may not read C(kube-system). The
      plan does not hold the key, so only someone who knows that UID and all your other values could test a guess at a
      secret.
  type: dict
  returned: with O(save_plan)
  version_added: 1.1.0
held_crds:
  description: For each CRD that keeps what the chart's copy lacks, its C(name), the parts C(kept) and the C(reason).
  type: list
  elements: dict
  returned: unless the input was refused
  version_added: 1.1.0
kept_crds:
  description: The CRDs that the release gave up. They stay in the cluster, with their resources.
  type: list
  elements: str
  returned: unless the input was refused
releases:
  description: The values above for each release, parent first. One that did not start also has C(blocked_by).
  type: list
  elements: dict
  returned: when split
orphans:
  description: The C(name) and C(namespace) of each release whose subchart is no longer enabled, unless it was pruned.
  type: list
  elements: dict
  returned: when split
rolled_back_to:
  description: The earlier revision whose content the release has again.
  type: int
  returned: when O(rollback_all_on_failure) has rolled the release back
  version_added: 1.2.0
run:
  description:
    - The id under which the run is recorded, as the playbook C(history) shows it.
    - Null if nothing was recorded, as in check mode or if no release needed a new revision.
  type: str
  returned: unless the input was refused
  version_added: 1.2.0
summary:
  description: The lines that end the task's output. They name the cluster and each release that changed or failed.
  type: list
  elements: str
  returned: unless the input was refused
"""

from contextlib import suppress
from typing import Any

from ..module_utils._ansible.deploy import deploy
from ..module_utils._ansible.entry import Task, run_module
from ..module_utils._ansible.moved_over import printed, release_status
from ..module_utils._ansible.nested import with_split_options
from ..module_utils._ansible.options import BINARY, CLUSTER, RELEASE, RUN
from ..module_utils._ansible.results import unless_failed
from ..module_utils._base.errors import Failure
from ..module_utils._model.record import Key
from ..module_utils._model.request import StackRequest

OPTIONS = {**RELEASE, **RUN, **BINARY, **CLUSTER}
_OF_THE_RUN = ("cluster", "diff", "plan", "run", "summary")


def install(task: Task) -> dict[str, Any]:
    stack, outcomes = deploy(task, [with_split_options(task.options)], StackRequest())
    result = {name: value for name, value in stack.pop("releases")[0].items() if name not in ("failed", "msg")}
    result.update((name, value) for name, value in stack.items() if "releases" in result or name in _OF_THE_RUN)
    unless_failed(result, outcomes)
    if own := outcomes.get(Key(result["namespace"], result["name"])):
        with suppress(Failure):  # a record that cannot be read need not fail a task that could do without it
            result["release_status"] = release_status(own)
    done = result["changed"] and not (task.check_mode or "plan" in result)
    return {**result, "stdout": printed(result) if done else "", "stderr": ""}


def install_with_stderr(task: Task) -> dict[str, Any]:
    try:
        return install(task)
    except Failure as failure:
        failure.result.update(stdout="", stderr=str(failure).partition("\n")[0])
        raise


def main() -> None:
    run_module(OPTIONS, install_with_stderr)


if __name__ == "__main__":
    main()
