"""Rules for the kinds that configure or query the API server itself."""

from __future__ import annotations

from collections import Counter

from .draft import Draft


def webhooks(draft: Draft) -> None:
    seen: Counter[str] = Counter()
    for index, webhook in enumerate(draft.entries(draft.item, "webhooks")):
        path = f"webhooks[{index}]"
        draft.keep_default(webhook, f"{path}.failurePolicy", "Ignore")
        draft.keep_default(webhook, f"{path}.matchPolicy", "Exact")
        draft.keep_default(webhook, f"{path}.timeoutSeconds", 30)
        draft.keep_default(webhook, f"{path}.admissionReviewVersions", ["v1beta1"])
        if webhook.get("sideEffects") == "Some":
            raise draft.refusal(
                f"{path} declares side effects during dry runs, which Kubernetes no longer allows. "
                "Make the webhook honour dryRun, and set sideEffects to NoneOnDryRun."
            )
        if webhook.get("sideEffects") not in ("None", "NoneOnDryRun"):
            webhook["sideEffects"] = "None"
            draft.warnings.append(f"{path}.sideEffects was not declared: dry runs will now call this webhook")
        name = str(webhook.get("name"))
        seen[name] += 1
        if seen[name] > 1:
            webhook["name"] = f"{seen[name]}.{name}"
            draft.changes.append(f"{path}.name made unique")


def role_binding(draft: Draft) -> None:
    for subject in draft.entries(draft.item, "subjects"):
        draft.remove(subject, "subjects[].apiVersion")
        if draft.written_for.endswith("v1alpha1") and (subject.get("kind"), subject.get("name")) == ("User", "*"):
            subject.update(kind="Group", name="system:authenticated")
            draft.changes.append("subjects[]: the wildcard user replaced by the group that it stood for")


def priority_level(draft: Draft) -> None:
    if not draft.spec.get("limited"):
        return
    limited = draft.section(draft.spec, "limited")
    if not draft.item["apiVersion"].endswith("v1beta2"):
        draft.rename(limited, "spec.limited.assuredConcurrencyShares", "nominalConcurrencyShares")
    if limited.get("nominalConcurrencyShares") == 0:
        del limited["nominalConcurrencyShares"]
        draft.changes.append("spec.limited.nominalConcurrencyShares removed: zero stood for the default")


def signing_request(draft: Draft) -> None:
    if draft.spec.get("signerName") in (None, "", "kubernetes.io/legacy-unknown"):
        raise draft.refusal("Kubernetes no longer chooses a signer. Name one in spec.signerName.")
    draft.keep_default(draft.spec, "spec.usages", ["digital signature", "key encipherment"])
    if isinstance(draft.spec["usages"], list):
        draft.spec["usages"] = list(dict.fromkeys(map(str, draft.spec["usages"])))


def access_review(draft: Draft) -> None:
    draft.rename(draft.spec, "spec.group", "groups")


def event(draft: Draft) -> None:
    item = draft.item
    draft.rename(item, "involvedObject", "regarding")
    source = draft.section(item, "deprecatedSource")
    for new, value in (
        ("eventTime", item.get("deprecatedFirstTimestamp")),
        ("reportingController", source.get("component")),
        ("reportingInstance", source.get("host")),
    ):
        if value and not item.get(new):
            # eventTime must have microseconds, which the old timestamps never had.
            item[new] = str(value).replace("Z", ".000000Z") if new == "eventTime" else value
            draft.changes.append(f"{new} taken from the deprecated field")
    for key in ("deprecatedSource", "deprecatedFirstTimestamp", "deprecatedLastTimestamp", "deprecatedCount"):
        draft.remove(item, key)
    required = ("type", "action", "reason", "eventTime", "reportingController", "reportingInstance")
    if missing := [key for key in required if not item.get(key)]:
        raise draft.refusal(f"an event now needs {', '.join(missing)}. Add that to the template.")
