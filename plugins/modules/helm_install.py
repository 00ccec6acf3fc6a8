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
    description: Changes nothing, since a failed or uninstalled release is always installed over.
    type: bool
    default: false
    version_added: 1.1.0
  server_side:
    description: Whether Helm 4 applies objects on the server. By default V(auto), which keeps a release's method.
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
    type: bool
    default: false
    version_added: 1.1.0
  strict_values:
    description:
      - Fail before any change if the values have findings. Otherwise they warn.
      - A value that would not reach the chart as it was written, such as an unquoted tag V(1.10), fails in any case.
    type: bool
    default: false
  server_validation:
    description:
      - Before the first write, have the server check each changed object by a dry run, and check the record's size.
      - Turn it off if the run itself removes the cause of a refusal, in a way that cannot be foreseen.
    type: bool
    default: true
    version_added: 1.1.0
  drift:
    description:
      - What to do about objects of an unchanged release that were deleted or edited by hand.
      - V(report) warns and returns them. V(repair) restores them from the stored manifest, with no new revision.
    type: str
    choices: [report, repair, ignore]
    default: report
  crds:
    description:
      - What to do with CRDs from C(crds/), templates and hooks. They are applied first, and never deleted.
      - V(upgrade) creates and updates them, V(create) only creates missing ones, and V(skip) leaves them alone.
    type: str
    choices: [upgrade, create, skip]
    default: upgrade
  skip_crds:
    description: The same as O(crds=skip).
    type: bool
    default: false
  convert_legacy:
    description: Convert objects whose API the cluster no longer serves, in the chart and in the stored manifest.
    type: bool
    default: false
  purge:
    description: With V(false), an uninstalled release keeps its history.
    type: bool
    default: true
  take_ownership:
    description: Adopt objects that exist but do not belong to the release.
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
    type: str
  extra_args:
    description:
      - Further words for C(helm install) and C(helm upgrade). A flag that has an option here sets that option.
      - Those for the download, such as C(--devel), C(--verify) and C(--registry-config), go to C(helm pull).
      - A C(--set) flag becomes an entry of O(set_values). A flag that has no option here stands on Helm's command line,
        which other users of the target can read.
    type: list
    elements: str
  split:
    description:
      - Deploy an umbrella chart as one release C(<name>-<subchart>) for each enabled subchart, and one for the parent.
      - An existing release cannot change between whole and split.
    type: bool
    default: false
  keep_layout:
    description: An existing release stays whole or split as it is, and O(split) decides only for a new one.
    type: bool
    default: false
  split_order:
    description: Lists of subcharts that go first, one list after another. The parent goes before them all.
    type: list
    elements: list
  split_options:
    description:
      - Options for single subcharts, by the subchart's name.
      - Those on how to deploy can be given, such as O(wait_for), O(timeout), O(test) and O(drift_ignore).
    type: dict
  only:
    description: With O(split), work only on the subcharts with these names or globs. O(name) stands for the parent.
    type: list
    elements: str
  prune:
    description: With O(split), uninstall the releases of subcharts that are no longer enabled. Otherwise they warn.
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
  description: Why.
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
  description: What O(save_plan) wrote.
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
_OF_THE_RUN = ("cluster", "diff", "plan", "summary")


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
