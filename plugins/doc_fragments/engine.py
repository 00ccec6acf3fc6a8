"""Documentation that helm_install and helm_stack share."""

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
notes:
  - Progress is printed to standard error, so that it appears at once in a pipe. Plans and tables go there too, unless
    the stdout callback is C(default), C(debug) or C(yaml). Nothing is printed under C(no_log) or C(async). In check
    mode, the closing table lists what a real run would do, unless the plan is printed.
  - In a plan's table, hooks and CRDs count as objects. A workload is listed as restarting if its pod template changes
    at all, even if only a version label changes. The plan cannot know what an operator will restart. A field that was
    added by hand is listed as drift if the new revision sets that field.
  - A failed task returns only its message, unless the playbook can read the result. The result stays whole if a
    C(rescue) follows, or if the task has C(failed_when), C(changed_when) or C(until). It also stays whole if it is
    registered and the play goes on, through C(ignore_errors), C(always), C(force_handlers) or other hosts. With C(-v)
    or another stdout callback, it is always whole.
  - Helm is killed if the release's Lease is taken, or could not be renewed for 20 seconds. That stops only this
    release. A request is repeated after the status 429, a 5xx status with C(Retry-After), or a change of etcd's leader.
    A repeated write counts as done if its first attempt had arrived.
options:
  parallel:
    description:
      - How many releases are deployed at the same time. A release that is waiting counts too.
      - The default is the number of CPUs that the module may use on the target. In a container, that is the CPU limit,
        rounded up.
    type: int
  save_plan:
    description:
      - The path of a file on the target. The task changes nothing in the cluster, and writes its plan to this file as
        JSON. It writes the file even under C(--check).
      - The task reports C(changed) if the plan would change the cluster.
      - With V(/dev/null), the plan is only returned.
    type: str
    version_added: 1.1.0
  require_plan:
    description:
      - The path of a file on the target that O(save_plan) wrote, or the content of that file. The task fails before it
        changes the cluster unless it would do what that plan says.
      - The cluster and each release's chart, values and options must be the same. Every option counts that changes what
        the run writes, runs or rolls back, such as C(disable_hooks), C(test) and C(allow_deletes). The timeout, logins
        and paths may differ. A newer bundle must not move other images to C(image_registry).
      - Each release that changes must be in the plan, and must still have the revision that the plan started from. If a
        release gets another revision during the run, it fails when its turn comes. The run must not leave out a planned
        change.
      - The run must not delete or take over an object, resize volumes, write a CRD or overwrite a manual edit unless
        the plan lists that. An object that is taken over, and a CRD that one release of the plan writes, must not have
        changed. If a chart reads the cluster's version or APIs, they must be the same, unless the plan itself writes
        CRDs.
      - Drift and deletions are compared once, at the start. After a failed upgrade, a manual edit cannot be told from
        the upgrade's own changes, so drift is not compared. Edits that C(drift=ignore) or C(drift_ignore) cover are
        neither shown nor compared, and an upgrade may overwrite them. What C(lookup) returns is not part of a plan.
      - The same plan still holds after its own run has failed or was rolled back by C(rollback_on_failure). For the
        rollback, that needs the permission to use Leases. Without that permission, you must plan again.
    type: raw
    version_added: 1.1.0
  lock:
    description:
      - A lock file that the playbook C(chartlayers.helm.lock) wrote. Give its path on the target, or its content.
      - Each chart and dependency that is downloaded gets the version that the file pins for its release. The task fails
        before any write if the pin is missing, is outside the release's range, or has another digest.
      - The role finds the host's lock file itself, and does not take this option.
    type: raw
    version_added: 1.2.0
  diff_detail:
    description:
      - V(compact) lists a new release's objects and the deleted objects without their text. For a CRD, it lists the
        versions and fields that are added (C(+)), removed (C(-)) or given other rules (C(~)), and counts the changed
        descriptions. Outside selectors, changes to the labels C(helm.sh/chart), C(chart) and
        C(app.kubernetes.io/version) take one line for each release.
      - V(full) shows the text of every object that changes.
      - In both forms, a changed line names the layer that set its value, unless several values could be meant. Hooks
        are shown too, even those that run only later.
    type: str
    choices: [compact, full]
    default: compact
    version_added: 1.1.0
  record:
    description:
      - Strings to store with the run on each revision that it makes, such as a commit or a ticket. The playbook
        C(history) and M(chartlayers.helm.release_info) show them.
      - A different O(record) causes no revision, and a saved plan still holds.
      - It takes at most 10 entries, with keys of up to 63 characters. Each value must be a string, so put numbers in
        quotes. A value is cut to 200 characters, and a vault value or what looks like a secret is stored masked. Both
        give a warning.
    type: dict
    version_added: 1.2.0
  rollback_all_on_failure:
    description:
      - If any release fails, no further release starts, and every release that this run changed returns to its last
        good revision, dependants first. The task still fails. This implies C(wait) for every release.
      - Nothing is pruned or uninstalled until all other releases have succeeded. Once a removal has begun, nothing is
        rolled back.
      - A release that the run first installed stays. So do volume claims, Secrets and custom resources that it added.
      - If a rollback would lose protected data, that release and the releases that it needs stay as they are. The
        playbook C(chartlayers.helm.rollback) can then finish the work.
    type: bool
    default: false
    version_added: 1.2.0
  secret_values:
    description:
      - Strings to mask in the result. Every value that contains one of these strings is secret.
      - You need not list vault values, which are found automatically. That covers inline values and encrypted files,
        another host's values that C(hostvars) names, what the lookups C(unvault) and C(file) decrypt, and the variables
        of a C(*.sops.*) file in C(group_vars) or C(host_vars).
      - A number from a vault is secret if it has four digits or more. A vault value of fewer than four characters is
        masked only where it is a whole value. If your version of Ansible does not say which file a value came from,
        every string of the task and its layers is masked.
      - A C(.j2) template is secret as a whole if it, or a file that it includes, is encrypted, has a computed name,
        decrypts something, or does more with a vault value than insert it.
    type: list
    elements: str
    version_added: 1.1.0
  more_options:
    description:
      - More options of this module, as one dictionary. They override the task's other options and C(module_defaults). A
        stack's C(defaults) are merged key by key.
      - Use it in a task that computes its options, where Ansible would warn about a templated C(args).
    type: dict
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
