"""Turns checked options into typed requests. No dictionary of options goes further."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from ansible.module_utils.parsing.convert_bool import boolean

from .._base.errors import Failure, gather
from .._base.process import program_digest
from .._base.user_files import Files
from .._model.clock import duration
from .._model.download_flags import split_download_flags
from .._model.drift_rules import DriftIgnoreRule
from .._model.images import ImagePolicy, Registry, canonical_host, checked_registry
from .._model.layers import Values
from .._model.namespace_labels import checked_labels, refuse_disagreement
from .._model.origin import Origin, Origins
from .._model.policy import FINDING_KINDS, FindingRule, HelmOptions, ReleasePolicy, Reuse, WaitCondition, WaitIgnoreRule
from .._model.record import Key
from .._model.release import checked_key
from .._model.request import (
    ChartSource,
    Connection,
    ReleaseRequest,
    RepositoryAccess,
    SentFile,
    Sources,
    SplitOptions,
)
from .._model.settings import Setting
from .._model.urls import host_of, is_url
from .._model.written import Spelling
from .controller import notes_in
from .extra_args import absorb_extra_args
from .listed import manifests_of, patches_of
from .locks import lock_in
from .options import CLUSTER
from .selection import charts_by_release, selected

Options = Mapping[str, Any]


def absolute_path(option: str) -> Path:
    """Ansible's own type for paths would also expand a "$" in a file's name."""
    return Path(os.path.abspath(os.path.expanduser(option)))


def connection_of(options: Options) -> Connection:
    return Connection(**{name: options[name] for name in CLUSTER})


def sources_of(options: Options) -> Sources:
    """`options` holds at least the group SOURCES."""
    flags, notes = split_download_flags(options.get("extra_args") or ())[0], notes_in(options)
    access = RepositoryAccess(
        username=options["repo_username"],
        password=options["repo_password"],
        ca_file=options["repo_ca_file"],
        insecure=options["insecure_skip_tls_verify"],
        plain_http=options["plain_http"],
        pass_credentials=options["pass_credentials"],
        cert_file=flags.pop("--cert-file", options["repo_cert_file"]),
        key_file=flags.pop("--key-file", options["repo_key_file"]),
        flags=tuple(flags.items()),
    )
    update, bundle = bool(options.get("dependency_update")), (options["bundle"], options["bundle_checksum"])
    place = (options["chart"], options["version"], options["repo_url"], options["chart_tree"])
    given = Values(
        settings=tuple(Setting(each["value_type"], each["value"]) for each in options["set_values"] or ()),
        secret_keys=tuple(options.get("secret_keys") or ()),
        stack=options.get("stack") or {},
        origins={path: _origins(each) for path, each in notes.get("origins", {}).items()},
        spellings=tuple(Spelling(**each) for each in notes.get("spellings", ())),
    )
    return Sources(
        chart=ChartSource(*place, update, access, *bundle, lock=lock_in(options)),
        profile=options["profile"],
        override_files=tuple(map(_place, options["override_files"] or ())),
        umbrella_files=tuple(map(_place, options.get("umbrella_files") or ())),
        section=options["name"] or "",
        values=options["values"] or {},
        top_values=notes.get("top_values", {}),
        given=given,
        sent_files={path: SentFile(**each) for path, each in notes.get("sent_files", {}).items()},
        offered_keys={} if skips_schemas(options) else notes.get("offered_keys", {}),
        sops_path=options["sops_path"],
        may_reuse=bool(options.get("reuse_values") or options.get("reset_then_reuse_values")),
        manifests=manifests_of(options),
        patches=patches_of(options),
    )


def skips_schemas(options: Options) -> bool:
    """Says whether the release, or one of a split umbrella, is not validated. The options may be unchecked."""
    pieces = options.get("split_options")
    owners = [options, *(pieces.values() if isinstance(pieces, dict) else ())]
    return any(
        boolean(each.get("skip_schema_validation"), strict=False) for each in owners if isinstance(each, Mapping)
    )


def _place(file: str) -> str:
    """A relative path starts in the module's working directory, as that of a chart does."""
    return file if is_url(file) or os.path.isabs(file) else os.path.join(os.getcwd(), os.path.expanduser(file))


def reuse_of(options: Options) -> Reuse:
    """reuse_values outranks reset_then_reuse_values, as among Helm's flags."""
    reusing = [name for name in ("reuse_values", "reset_then_reuse_values") if options[name]]
    if reusing and options["reset_values"]:
        raise Failure(f"{reusing[0]} keeps the earlier values, and reset_values drops them. Remove one of the two.")
    if options["reuse_values"]:
        return Reuse.VALUES_AND_DEFAULTS
    if options["reset_then_reuse_values"]:
        return Reuse.VALUES
    return Reuse.UNLESS_GIVEN if options["reset_values"] is False else Reuse.NOTHING


def finding_rules(options: Options) -> tuple[FindingRule, ...]:
    rules = tuple(FindingRule(each["kind"], each["key"]) for each in options["ignore_findings"] or ())
    if FindingRule(None, None) in rules:
        raise Failure("An entry of ignore_findings is empty. Give it a kind, a key, or both.")
    if unknown := {each.kind for each in rules if each.kind} - {*FINDING_KINDS}:
        raise Failure(f'ignore_findings names the kind "{min(unknown)}". Choose from: {", ".join(FINDING_KINDS)}.')
    return rules


def drift_rules(options: Options) -> tuple[DriftIgnoreRule, ...]:
    return tuple(DriftIgnoreRule(*map(each.get, DriftIgnoreRule._fields)) for each in options["drift_ignore"] or ())


def _origins(noted: Mapping[str, Sequence[Any]]) -> Origins:
    return {key: Origin(*each) for key, each in noted.items()}


def plan_destination(options: Options) -> Path | None:
    if options["require_plan"] == "":
        raise Failure("require_plan is empty. Give the plan's file, or leave the option out.")
    if options["save_plan"] is None:
        return None
    if options["require_plan"] is not None:
        raise Failure("save_plan and require_plan are both set. Save in one run, and require in a later one.")
    path = absolute_path(options["save_plan"]).resolve()
    if path.exists() and not (path.is_file() or str(path) == os.devnull):
        raise Failure(f'save_plan "{options["save_plan"]}" is not a file. Name one, such as plan.json.')
    return path


def release_requests(
    entries: Sequence[Options],
    default_namespace: str,
    only: Collection[str] | None,
    secrets: Collection[str],
    files: Files,
) -> tuple[ReleaseRequest, ...]:
    keys = gather(partial(_key, each, default_namespace) for each in entries)
    chosen = selected(list(zip(keys, entries)), only)
    requests = gather(partial(release_request, each, default_namespace, files, on) for each, on in zip(entries, chosen))
    # Releases that `only` leaves out count too, since the next run would undo this one.
    staying = ((x.key, given) for x, given in zip(requests, entries) if x.present and x.enabled)
    refuse_disagreement((key, given["namespace_labels"] or {}) for key, given in staying)
    texts, stack = frozenset(secrets), charts_by_release(entries)
    values = (replace(each.sources.given, secret_texts=texts, stack=stack) for each in requests)
    return tuple(replace(each, sources=replace(each.sources, given=given)) for each, given in zip(requests, values))


def _key(given: Options, default_namespace: str) -> Key:
    return checked_key(absorb_extra_args(given)["namespace"] or default_namespace, given["name"])


def release_request(given: Options, default_namespace: str, files: Files, chosen: bool = True) -> ReleaseRequest:
    options, key = absorb_extra_args(given), _key(given, default_namespace)
    policy, split = ReleasePolicy(protect_data=bool(options["protect_data"])), SplitOptions()
    try:
        if chosen:  # an entry that is left out may be incomplete
            policy, split = policy_of(options, key.namespace, files), _split_options(options, key.namespace, files)
    except Failure as error:
        raise Failure(f"Release {key}: {error}") from None
    present, needs = options["state"] == "present", tuple(options.get("needs") or ())
    return ReleaseRequest(key, present, sources_of(options), policy, split, needs, chosen, options.get("enabled", True))


def policy_of(options: Options, namespace: str, files: Files) -> ReleasePolicy:
    history_max, patience, side = options["history_max"], options["take_over_after"], options["server_side"]
    if history_max is not None and not str(history_max).isdigit():
        raise Failure(f'history_max "{history_max}" is not a count. Give a number, or 0 for no limit.')
    flags = {f"--server-side={side}": side in ("true", "false"), "--wait-for-jobs": options["wait_for_jobs"]}
    helm = HelmOptions(
        timeout=duration(options["timeout"], "timeout"),
        wait=any(options[name] for name in ("wait", "rollback_on_failure", "fail_fast", "test")),
        disable_hooks=options["disable_hooks"],
        force=options["force"],
        history_max=None if history_max is None else int(history_max),
        keep_history=not options["purge"],
        take_ownership=options["take_ownership"],
        skip_schema_validation=options["skip_schema_validation"],
        post_renderer=options["post_renderer"],
        post_renderer_digest=program_digest(options["post_renderer"] and files.path(options["post_renderer"])),
        extra_args=(*(options["extra_args"] or ()), *(flag for flag, wanted in flags.items() if wanted)),
        force_conflicts=options["force_conflicts"],
    )
    return ReleasePolicy(
        helm=helm,
        create_namespace=options["create_namespace"],
        namespace_labels=checked_labels(options["namespace_labels"]),
        images=_image_policy(options, files),
        reuse=reuse_of(options),
        rollback_on_failure=options["rollback_on_failure"],
        fail_fast_after=duration(options["fail_fast_after"], "fail_fast_after") if options["fail_fast"] else None,
        test=options["test"],
        cleanup_on_fail=options["cleanup_on_fail"],
        protect_data=_protects_data(options),
        allow_deletes=_allowed_deletes(options),
        take_over_after=None if patience is None else duration(patience, "take_over_after"),
        strict_values=options["strict_values"],
        has_hotfix=bool(notes_in(options).get("has_hotfix")),
        ignore_findings=finding_rules(options),
        has_secret_keys=bool(options["secret_keys"]),
        server_validation=options["server_validation"],
        convert_legacy=options["convert_legacy"],
        crds="skip" if options["skip_crds"] else options["crds"],
        drift=options["drift"],
        drift_ignore=drift_rules(options),
        wait_for=tuple(_wait_condition(each, namespace) for each in options["wait_for"] or ()),
        wait_ignore=tuple(map(_wait_ignore_rule, options["wait_ignore"] or ())),
    )


def _wait_condition(given: Options, namespace: str) -> WaitCondition:
    wanted = WaitCondition(*(given[part] for part in WaitCondition._fields))
    subject = f"wait_for of {wanted.kind} {wanted.name}"
    if wanted.field is not None and not re.fullmatch(r"\w[\w/-]*(\.[\w/-]+|\[\d+\])*", wanted.field):
        raise Failure(f'{subject} has the field "{wanted.field}". Write a dotted path, such as status.phase.')
    if wanted.value is not None and wanted.field is None:
        raise Failure(f"{subject} has a value, but no field. Name the field that is to have the value.")
    if not isinstance(given["value"], (str, int, type(None))):  # YAML has already made 1.1 of 1.10
        raise Failure(f"{subject} has a value that is no string, integer or boolean. Write one value, in quotes.")
    return wanted._replace(namespace=wanted.namespace or namespace)


def _wait_ignore_rule(given: Options) -> WaitIgnoreRule:
    if not (given["kind"] or given["name"]):
        raise Failure("An entry of wait_ignore is empty, and would match every object. Give kind, name or both.")
    return WaitIgnoreRule(given["kind"], given["name"])


def _protects_data(options: Options) -> bool:
    """Whoever writes state: absent has asked for the removal."""
    if options["protect_data"] is None:
        return bool(options["state"] == "present")
    return bool(options["protect_data"])


def _allowed_deletes(options: Options) -> tuple[str, ...]:
    entries = tuple(each.strip() for each in options["allow_deletes"] or () if each.strip())
    for entry in entries:
        if not re.fullmatch(r"[A-Za-z0-9*?]+/[^/\s]+", entry):
            raise Failure(
                f'allow_deletes holds "{entry}", which is not Kind/name. '
                "Write it like PersistentVolumeClaim/data, with no namespace."
            )
    return entries


def _image_policy(options: Options, files: Files) -> ImagePolicy:
    """The login for a chart's registry also serves the images on that host."""
    registry, registries = options["image_registry"], registries_of(options)
    url = str(options["chart"] if is_url(str(options["chart"])) else options["repo_url"])
    if url.startswith("oci://"):
        login = (options[name] for name in ("repo_username", "repo_password", "repo_ca_file", "plain_http"))
        registries += (Registry(canonical_host(host_of(url) or ""), *login),)
    return ImagePolicy(
        registry=checked_registry(registry, "image_registry") if registry else None,
        ignored=tuple(options["ignore_images"] or ()),
        check=options["check_images"],
        crane_path=files.program(options["crane_path"]),
        registries=tuple(each.opened_by(files.path) for each in registries),
        bundle=options["bundle"],
    )


def registries_of(options: Options) -> tuple[Registry, ...]:
    listed = options["registries"] or ()
    hosts = (checked_registry(each["host"], "A host of registries").partition("/")[0] for each in listed)
    return tuple(Registry(**{**each, "host": host}) for each, host in zip(listed, hosts))


def assumed_cluster_flags(options: Options) -> list[str]:
    flags = [f"--api-versions={version}" for version in options["api_versions"] or ()]
    return [*flags, *([f"--kube-version={options['kube_version']}"] if options["kube_version"] else [])]


def checked_parallel(parallel: int) -> int:
    if parallel < 1:
        raise Failure(f"parallel is {parallel}. Give 1 or more.")
    return parallel


def _split_options(options: Options, namespace: str, files: Files) -> SplitOptions:
    only = None if options["only"] is None else tuple(options["only"])
    if options.get("manifests") is not None:  # a stack's defaults may split its other releases
        return SplitOptions(only=only)
    own = (options["split_options"] or {}).items()
    return SplitOptions(
        enabled=options["split"],
        keep_layout=options["keep_layout"],
        order=tuple(tuple(map(str, wave)) for wave in options["split_order"] or ()),
        policies={
            str(name): policy_of({**options, "wait_for": None, **given}, namespace, files) for name, given in own
        },
        only=only,
        prune=options["prune"],
    )
