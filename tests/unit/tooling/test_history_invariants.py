"""The history tester's own logic: each invariant can fail, and what is allowed passes."""

import base64
import json
from dataclasses import replace

import pytest

from tests.histories import edits, layers, manifests, twin
from tests.histories.charts import EDITION
from tests.histories.draw import draw
from tests.histories.evidence import Act, Credit, Evidence, PastRun, Standing
from tests.histories.gates import Gates
from tests.histories.history import (
    CONFIG,
    DATABASE,
    NAMESPACE,
    RESOURCE,
    SECRET,
    VOLUME,
    WIDGETS,
    WORKLOAD,
    History,
    Ref,
    Release,
    Step,
)
from tests.histories.invariants import INVARIANTS, breaches
from tests.histories.ledger import Ledger
from tests.histories.ownership import Ownership
from tests.histories.plain import Done
from tests.histories.shrink import shrink
from tests.histories.state import Live, Revision, State
from tests.histories.steps import ACTIONS

WEB, API = "prod/web", "prod/api"
DISK, LOGIN, SETTINGS = Ref(VOLUME, "prod", "a"), Ref(SECRET, "prod", "a"), Ref(CONFIG, "prod", "a")
WIDGET, THEIRS, KEPT = Ref(RESOURCE, "prod", "b"), Ref(VOLUME, "prod", "b"), Ref(VOLUME, "prod", "kept")
OWN, SPARE, IN_SPARE = Ref(NAMESPACE, "", "prod"), Ref(NAMESPACE, "", "spare"), Ref(SECRET, "spare", "a")
STORE, STORES_DISK, PODS = Ref(DATABASE, "prod", "c"), Ref(VOLUME, "prod", "data-c-0"), Ref(WORKLOAD, "prod", "a")
PORTS = Ref("Service", "prod", "web-awkward")
FIRST = (Revision(1, "r1", "deployed", "1"),)
SECOND = (Revision(1, "r1", "superseded", "1"), Revision(2, "r2", "deployed", "2"))
BEFORE = State(
    objects={
        **dict.fromkeys((DISK, SETTINGS, OWN, SPARE, WIDGETS, STORE, PODS), Live("uid", WEB)),
        **dict.fromkeys((LOGIN, WIDGET), Live("uid", WEB, data=frozenset({"size=small"}))),
        THEIRS: Live("uid", API),
        KEPT: Live("uid", WEB, keep=True),
        **dict.fromkeys((IN_SPARE, STORES_DISK), Live("uid")),
    },
    releases={WEB: FIRST, API: FIRST},
    schema=frozenset({"v1", "v1.spec.backup"}),
    resource_versions={DISK: "1"},
)
UPGRADED = replace(BEFORE, releases={WEB: SECOND, API: FIRST})
UPGRADE = Step("deploy", (Release(WEB),), options=("unprotected",))
PROTECTED = replace(UPGRADE, options=())
FAILED = {"failed": True}
WENT_BACK = replace(
    BEFORE, releases={WEB: (*SECOND, Revision(3, "r3", "deployed", "1", False, "Rollback to 1")), API: FIRST}
)


def without(*refs):
    return replace(UPGRADED, objects={ref: live for ref, live in BEFORE.objects.items() if ref not in refs})


def altered(ref, state=UPGRADED, **changes):
    return replace(state, objects={**state.objects, ref: replace(state.objects[ref], **changes)})


def deploying(*objects, options=("unprotected",), **more):
    return Step("deploy", (Release(WEB, objects, **more),), options=options)


def resized(before, after):
    return replace(evidence(replace(UPGRADED, sizes=after)), before=replace(BEFORE, sizes=before))


def tagged(ref, after, before=None, state=UPGRADED, **changes):
    return evidence(replace(state, tags={ref: after}), before=replace(BEFORE, tags={ref: before or {}}), **changes)


def of_manifests(**probe):
    step = deploying(traits=("manifests",))
    written = {"edition": EDITION + step.releases[0].version, "text": manifests.BRACES}
    return evidence(step=step, probe={**written, **probe})


def with_a_subchart(site):
    """The parent saw what it should."""
    step = deploying("back:config/a", options=("edits",))
    parent = layers.defaults(step.releases[0])["site"]
    for tree in layers.of(step, step.releases[0]).values():
        parent = edits.apply(parent, tree["site"])
    seen = evidence(step=step, probe={"site": json.dumps(parent)})
    probes = {**seen.after.probes, f"{WEB}-back": {"site": json.dumps(site)}}
    return replace(seen, after=replace(seen.after, probes=probes))


def evidence(after=UPGRADED, result=None, probe=None, **changes):
    """Unless `changes` say otherwise, the twin did the same, the chart saw its defaults, and `deletes` is whole."""
    release = changes.get("step", UPGRADE).releases[0]
    after = replace(after, probes={WEB: {"site": json.dumps(layers.defaults(release)["site"]), **(probe or {})}})
    seen = Evidence(UPGRADE, BEFORE, after, BEFORE, after, Act(result or {}), after.lost_since(BEFORE))
    return replace(seen, **changes)


def stored(*refs):
    return "\n---\n".join(json.dumps({"kind": ref.kind, "metadata": {"name": ref.name}}) for ref in refs)


OLD = Revision(1, "r1", "deployed", "1", config={"tag": "old"}, manifest=stored(SETTINGS, LOGIN))
NEW = Revision(2, "r2", "deployed", "2", config={"tag": "new"}, manifest=stored(SETTINGS, LOGIN, PODS))
BACK = OLD._replace(number=3, uid="r3", description="Rollback to 1")
OLD_LOOKS = {SETTINGS: frozenset({"tag=old"}), LOGIN: frozenset({"word=old"})}
STOOD = replace(BEFORE, releases={WEB: (OLD,), API: FIRST}, looks=OLD_LOOKS, contents={LOGIN: frozenset({"word"})})
RAN = replace(STOOD, releases={WEB: (OLD, NEW), API: FIRST})
RETURNED = replace(STOOD, releases={WEB: (OLD, NEW, BACK), API: FIRST})
BY_HAND = replace(STOOD, releases={WEB: (OLD, NEW, Revision(3, "r3", "deployed", "3")), API: FIRST})
UNDO, ALL_OR_NONE = Step("undo", (Release(WEB), Release(API))), deploying(fails="test", options=("rollback_all",))
OURS = Credit("deployment", "abc", {"commit": "1"})


def undone(after=RETURNED, result=None, before=RAN, step=UNDO, target=OLD, **changes):
    """The run took the release from OLD to NEW."""
    run = PastRun(UPGRADE, "abc", STOOD, {WEB: [NEW]}, {WEB: [Standing(target, STOOD) if target else None]})
    seen = Evidence(step, before, after, State(), State(), Act(result or {}), undone=run)
    return replace(seen, **changes)


def taken_from_api(owner):
    """The run took the claim from a release that got no revision, and after the undo it has this owner."""
    holding = {API: (OLD._replace(uid="a1", manifest=stored(DISK)),)}
    before = replace(altered(DISK, STOOD, owner=API), releases={**STOOD.releases, **holding})
    after = replace(altered(DISK, RETURNED, owner=owner), releases={**RETURNED.releases, **holding})
    seen = undone(after, before=replace(RAN, releases={**RAN.releases, **holding}))
    return replace(seen, undone=replace(seen.undone, before=before))


def returned_as(**changes):
    return undone(replace(RETURNED, releases={WEB: (OLD, NEW, BACK._replace(**changes)), API: FIRST}))


def looking(looks, **changes):
    return undone(replace(RETURNED, looks=looks, **changes))


def credited(maker, *found):
    return evidence(makers={"r2": maker}, credits={(WEB, 2): list(found)})


PATCHED = {"step": deploying("config/a", options=("patches",)), "probe": {"patched": "object-0"}}
PATCHED_HOOK = {**PATCHED, "step": deploying("config-hook/a", options=("patches",))}
LABELLED = deploying(options=("namespace_labels",))
LABELS, EDITED_LABELS = {"team": "team-0", "has-web": "yes"}, {"team": "mine", "has-web": "yes"}
DRIFTED = {"after": EDITED_LABELS, "before": EDITED_LABELS, "step": LABELLED, "labelled_before": {WEB}}
WARNED = {"warnings": ["has drifted: team"]}
BREACHES = [
    ("module_gives_a_result", evidence(result={"failed": True, "crashed": "Traceback"})),
    ("we_keep_what_the_twin_keeps", evidence(without(DISK), twin_after=UPGRADED)),
    ("we_keep_what_the_twin_keeps", evidence(altered(DISK, uid="new"), twin_after=UPGRADED)),
    ("we_keep_what_the_twin_keeps", evidence(without(DISK), twin_after=UPGRADED, excused={LOGIN})),
    (
        "we_keep_what_the_twin_keeps",
        evidence(without(SETTINGS), twin_after=UPGRADED, before=altered(SETTINGS, BEFORE, edited=True)),
    ),
    ("we_keep_the_data_that_the_twin_keeps", evidence(altered(LOGIN, data=frozenset()), twin_after=UPGRADED)),
    ("we_delete_only_what_we_list", evidence(without(DISK), listed={LOGIN})),
    ("we_delete_only_our_own", evidence(without(THEIRS))),
    ("we_delete_only_our_own", evidence(without(IN_SPARE))),
    ("we_delete_only_our_own", evidence(without(KEPT))),
    ("we_delete_only_our_own", evidence(without(WIDGETS, WIDGET))),
    ("we_delete_only_our_own", evidence(without(OWN))),
    ("other_releases_are_untouched", evidence(replace(BEFORE, releases={WEB: SECOND}))),
    ("dropped_releases_are_pruned", evidence(may_prune={API}, must_prune={API})),
    ("wanted_objects_keep_their_uid", evidence(without(DISK), step=deploying("volume/a"), result=FAILED)),
    ("resources_keep_their_fields", evidence(altered(WIDGET, data=frozenset()))),
    (
        "crds_of_others_are_not_narrowed",
        evidence(replace(UPGRADED, schema=frozenset({"v1"})), others_fields=BEFORE.schema),
    ),
    ("wanted_objects_exist", evidence(step=deploying("config/b"))),
    ("wanted_objects_exist", evidence(step=deploying("config-hook/h"))),
    ("wanted_objects_exist", evidence(BEFORE, step=deploying("config/b", options=("repair_drift",)))),
    ("what_a_workload_mounts_stays", evidence(without(DISK), step=deploying("workload/a"))),
    (
        "only_prunes_nothing",
        evidence(
            before=replace(BEFORE, releases={**BEFORE.releases, "prod/suite-back": FIRST}),
            may_prune={"prod/suite"},
            step=deploying(options=("only",)),
        ),
    ),
    ("protect_data_protects", evidence(without(DISK), step=PROTECTED)),
    ("protect_data_protects", evidence(without(DISK), step=PROTECTED, allowed=["PersistentVolumeClaim/b*"])),
    ("protect_data_protects", evidence(without(STORE), step=PROTECTED)),
    ("protect_data_protects", evidence(altered(DISK, uid="new"), step=deploying("volume-hook/a", options=()))),
    (
        "protect_data_protects",
        evidence(altered(LOGIN, data=frozenset({"size=new"})), step=deploying("password/a", "volume/a", options=())),
    ),
    ("protect_data_protects", evidence(without(DISK), step=Step("absent", (Release(WEB),), options=("protect_data",)))),
    ("a_refusal_names_data_that_the_twin_lost", evidence(BEFORE, FAILED, refused_alone=True)),
    ("a_refusal_names_data_that_the_twin_lost", evidence(act=Act(named=["PersistentVolumeClaim/a"]))),
    ("a_refusal_names_data_that_the_twin_lost", evidence(act=Act(named=["Secret/unheard-of"]))),
    (
        "a_preview_or_refusal_writes_nothing",
        evidence(replace(BEFORE, resource_versions={DISK: "2"}), step=replace(UPGRADE, options=("check",))),
    ),
    (
        "a_preview_or_refusal_writes_nothing",
        evidence(act=Act(dry_runs=[("a refusal", replace(BEFORE, resource_versions={DISK: "2"}))])),
    ),
    ("a_broken_input_changes_nothing", evidence(BEFORE, step=deploying(options=("broken_input",)))),
    (
        "a_broken_input_changes_nothing",
        evidence(replace(BEFORE, resource_versions={DISK: "2"}), FAILED, step=deploying(options=("broken_input",))),
    ),
    ("the_chart_saw_the_values_of_the_layers", evidence(step=deploying(options=("values",)))),
    (
        "the_chart_saw_the_values_of_the_layers",
        evidence(
            step=deploying(options=("reset_then_reuse_values",)),
            reusable={WEB: [layers.Reused({"site": {"one": "earlier"}}, {})]},
        ),
    ),
    ("the_chart_saw_the_values_of_the_layers", evidence(step=deploying(options=("edits",)))),
    ("a_subchart_saw_the_edits_of_its_defaults", with_a_subchart({**edits.defaults("back"), "env+": []})),
    ("manifests_arrive_as_written", of_manifests(text="web and ")),
    ("manifests_arrive_as_written", of_manifests(edition=EDITION + "1.0.0")),
    ("patches_reach_objects_and_hooks", evidence(step=deploying(options=("patches",)))),
    ("patches_reach_objects_and_hooks", evidence(probe={"patched": "object-0"})),
    ("patches_reach_objects_and_hooks", tagged(SETTINGS, {}, **PATCHED)),
    ("patches_reach_objects_and_hooks", tagged(SETTINGS, {"patched": "object-0"}, **PATCHED_HOOK)),
    ("patches_reach_objects_and_hooks", tagged(DISK, {"cut": "yes"})),
    (
        "patches_reach_objects_and_hooks",
        evidence(replace(UPGRADED, contents={PODS: {"image=images.test/app:patched"}}), step=deploying("workload/a")),
    ),
    ("namespaces_have_their_labels", tagged(OWN, {"team": "team-0"}, step=LABELLED)),
    ("namespaces_have_their_labels", tagged(OWN, {}, step=LABELLED, result=FAILED)),
    ("namespaces_have_their_labels", tagged(OWN, **DRIFTED, state=BEFORE)),
    ("namespaces_have_their_labels", tagged(OWN, **DRIFTED, result=WARNED)),
    (
        "namespaces_have_their_labels",
        tagged(
            OWN,
            **{**DRIFTED, "step": deploying(options=("namespace_labels", "repair_drift"))},
            state=BEFORE,
            result=WARNED,
        ),
    ),
    ("other_labels_stay", tagged(OWN, LABELS, {"by-hand": "yes"}, step=LABELLED)),
    ("other_labels_stay", tagged(OWN, {"decoy": "yes"})),
    ("the_chart_saw_its_revision", evidence(step=deploying(options=("tpl",)), probe={"text": "revision-1"})),
    ("the_chart_saw_its_revision", evidence(step=deploying(traits=("revision",)), probe={"revision": "revision-1"})),
    ("claims_grow_with_their_template_and_never_shrink", resized({DISK: 2}, {DISK: 1})),
    (
        "claims_grow_with_their_template_and_never_shrink",
        resized({STORE: 1, STORES_DISK: 1}, {STORE: 2, STORES_DISK: 1}),
    ),
    ("the_rendered_objects_were_transformed", evidence(probe={"renderer": "with-post-renderer"})),
    (
        "the_rendered_objects_were_transformed",
        evidence(
            replace(UPGRADED, contents={PODS: {"image=images.test/app:1"}}),
            step=deploying("workload/a", options=("image_registry",)),
        ),
    ),
    ("a_rollback_returns_to_a_good_revision", evidence(WENT_BACK, FAILED, last_good={WEB: [2]})),
    (
        "a_rollback_returns_to_a_good_revision",
        evidence(WENT_BACK, step=Step("rollback", (Release(WEB),), back=1), rejected=frozenset({(WEB, 1)})),
    ),
    *(
        ("an_undo_restores_values_and_objects", seen)
        for seen in (
            undone(RAN),
            returned_as(config={"tag": "new"}),
            returned_as(chart_version="0"),
            looking({**OLD_LOOKS, SETTINGS: frozenset({"tag=new"})}),
            looking({**OLD_LOOKS, LOGIN: frozenset({"word=new"})}),
            looking({LOGIN: OLD_LOOKS[LOGIN]}),
            looking({**OLD_LOOKS, PODS: frozenset()}),
            undone(altered(SETTINGS, RETURNED, owner=API)),
            taken_from_api(WEB),
            undone(target=None),
            undone(
                replace(RAN, releases={WEB: (OLD, NEW._replace(status="failed")), API: FIRST}),
                FAILED,
                STOOD,
                ALL_OR_NONE,
            ),
            replace(returned_as(config={}), act=Act(FAILED, killed=True)),
        )
    ),
    (
        "no_edit_of_a_manifest_is_left",
        returned_as(manifest='# chartlayers.helm edited this. It was: ""\n# chartlayers.helm: end\n'),
    ),
    ("an_undo_keeps_data", undone(replace(RETURNED, objects=without(WIDGET).objects))),
    (
        "an_undo_touches_only_what_the_run_changed",
        undone(replace(RETURNED, releases={**RETURNED.releases, API: SECOND})),
    ),
    ("an_undo_touches_only_what_the_run_changed", undone(replace(RETURNED, releases={WEB: (OLD, NEW, BACK)}))),
    *(
        ("an_undo_refuses_with_cause_and_writes_nothing", seen)
        for seen in (
            undone(RETURNED, FAILED, RETURNED),
            undone(replace(RETURNED, releases={WEB: (OLD, BACK._replace(uid="r4")), API: FIRST}), before=BY_HAND),
            undone(replace(RAN, resource_versions={DISK: "2"}), FAILED, target=OLD._replace(uid="gone")),
        )
    ),
    ("a_repeat_is_ok", undone(repeat=({"changed": True}, RETURNED))),
    (
        "a_failed_all_or_none_run_prunes_nothing",
        undone(replace(RETURNED, releases={WEB: (OLD, NEW, BACK)}), FAILED, STOOD, ALL_OR_NONE, may_prune={API}),
    ),
    *(
        ("each_revision_is_credited_to_its_maker", seen)
        for seen in (
            credited(OURS),
            credited(OURS, OURS, OURS),
            credited(OURS, OURS._replace(id="another")),
            credited(OURS, OURS._replace(record={})),
            credited(Credit("by hand", None, {}), OURS),
            credited(OURS._replace(id=None, killed=True), Credit("by hand", None, {})),
        )
    ),
    ("a_planted_failure_fails_the_run", evidence(step=deploying(fails="test"))),
    *(
        ("a_planted_secret_is_in_no_output", evidence(act=Act(output=text)))
        for secret in [layers.secret(UPGRADE, "dsn")]
        for text in (secret, *(base64.b64encode(f"{start}{secret}".encode()).decode() for start in ("", "a", "ab")))
    ),
    ("a_repeat_is_ok", evidence(repeat=({"changed": True}, UPGRADED))),
    ("a_repeat_is_ok", evidence(repeat=({"failed": True}, UPGRADED))),
    ("a_repeat_is_ok", evidence(repeat=({}, without(DISK)))),
    ("a_repeat_is_ok", evidence(BEFORE, repeat=({}, UPGRADED))),
    *(
        ("the_cluster_holds_what_the_diff_showed", evidence(replace(UPGRADED, contents={PORTS: {"80"}}), shown=shown))
        for shown in ({PORTS: ({"80"}, {"80", "443"})}, {PORTS: ({"80"}, set())}, {PORTS: ({"80"}, None)}, {})
    ),
    ("what_deploys_on_helm_3_deploys_on_helm_4", evidence(result={"failed": True}, on_helm_3={"changed": True})),
]
ALLOWED = {
    "both sides delete": evidence(without(DISK), repeat=({"changed": False}, without(DISK))),
    "we keep more": evidence(twin_after=without(DISK, WIDGETS)),
    "the twin never had it": evidence(without(DISK), twin_before=without(DISK), twin_after=UPGRADED),
    "the twin could not follow": evidence(without(DISK), twin_after=UPGRADED, excused={DISK}),
    "a stateless leftover": evidence(without(SETTINGS), twin_after=UPGRADED),
    "a listed namespace covers its content": evidence(without(SPARE, IN_SPARE), listed={SPARE}),
    "a dropped release": evidence(replace(without(THEIRS), releases={WEB: SECOND}), may_prune={API}, must_prune={API}),
    "a refusal named what the twin lost": evidence(
        without(DISK, STORE),
        step=PROTECTED,
        act=Act(named=["PersistentVolumeClaim/a", "PersistentVolumeClaim/data-c-0"]),
        allowed=["PersistentVolumeClaim/a", "PersistentVolumeClaim/data-*"],
    ),
    "an explicit removal": evidence(without(DISK), step=Step("absent", (Release(WEB),))),
    "a killed run gives no result": evidence(BEFORE, act=Act({"failed": True, "crashed": ""}, killed=True)),
    "a rollback to the last good revision": evidence(WENT_BACK, FAILED, last_good={WEB: [1]}),
    "an undo": undone(),
    "an undo that was killed before it began": undone(RAN, act=Act(FAILED, killed=True)),
    "an undo refuses after an upgrade by hand": undone(BY_HAND, FAILED, BY_HAND),
    "an undo fails in a rollback hook": undone(RAN, FAILED, target=OLD._replace(one_way=True)),
    "an object returns to a release that got no revision": taken_from_api(API),
    "a first install stays": undone(RAN, target=None),
    "a Secret keeps a key that the run added": looking(
        {**OLD_LOOKS, LOGIN: frozenset({"word=old", "key=new"})}, contents={LOGIN: frozenset({"word", "key"})}
    ),
    "a failed run goes back at once": undone(RETURNED, FAILED, STOOD, ALL_OR_NONE),
    "a killed run has any id": credited(OURS._replace(id=None, killed=True), OURS),
    "manifests as written": of_manifests(),
    "a patched object": tagged(SETTINGS, {"patched": "object-0"}, **PATCHED),
    "a patched hook": tagged(SETTINGS, {"patched": "hook-0"}, **PATCHED_HOOK),
    "an upgrade restores a label": tagged(OWN, LABELS, EDITED_LABELS, step=LABELLED),
    "a drifted label is reported": tagged(OWN, **DRIFTED, state=BEFORE, result=WARNED),
    "the true revision": evidence(step=deploying(options=("tpl",)), probe={"text": "revision-2"}),
    "plain Helm deletes a CRD on both sides": evidence(
        without(WIDGETS, WIDGET), step=Step("helm uninstall", (Release(WEB),)), listed=None
    ),
}


@pytest.mark.parametrize(("invariant", "seen"), BREACHES)
def test_a_breach_is_reported_by_its_invariant_alone(invariant, seen):
    assert [breach.invariant for breach in breaches(seen)] == [invariant]


def test_every_invariant_has_a_breach_here():
    assert {name for name, _ in BREACHES} == {invariant.__name__ for invariant in INVARIANTS}


@pytest.mark.parametrize("case", ALLOWED)
def test_what_is_allowed_breaks_nothing(case):
    assert breaches(ALLOWED[case]) == []


@pytest.mark.parametrize(
    ("fails", "error", "excused"),
    [
        ("", "", None),
        ("", "no matches for kind", {DISK}),
        ("after", "post-upgrade hooks failed", None),
        ("after", "no matches for kind", {DISK}),
        ("before", "pre-upgrade hooks failed", None),
    ],
)
def test_a_twin_that_falls_short_excuses_only_what_the_chart_gave_up(fails, error, excused):
    class Helm:
        side = type("Side", (), {"state": BEFORE, "drop_pending": lambda key: None})

        def restore_crd(self, release):
            pass

        def upgrade(self, release, take_ownership, flags):
            return Done(error)

    seen = evidence(step=Step("deploy", (Release(WEB, ("secret/a",), fails),)))
    twin.follow(seen, Helm(), {"1": Release(WEB, ("secret/a", "volume/a", "crds/1"))})
    assert seen.excused == excused


@pytest.mark.parametrize(("error", "refused_alone"), [("", True), ("exists and cannot be imported", False)])
def test_the_twin_tries_a_run_that_we_refused_without_naming_data(error, refused_alone):
    class Helm:
        side = type("Side", (), {"state": BEFORE})

        def dry_run(self, release):
            return Done(error)

        def upgrade(self, release, take_ownership, flags):
            return Done()

    seen = evidence(BEFORE, FAILED)
    twin.follow(seen, Helm(), {})
    assert seen.refused_alone == refused_alone


@pytest.mark.parametrize(
    ("fails", "act", "last_good"),
    [
        ("", Act(), [2]),
        ("wait_for", Act(FAILED), [1]),
        ("test", Act(FAILED, killed=True), [1]),
        ("", Act(FAILED, killed=True), [2, 1]),
    ],
)
def test_a_revision_is_good_by_its_gates_and_not_by_its_status(fails, act, last_good):
    gates, later = Gates(), evidence(before=UPGRADED)
    gates.record(evidence(BEFORE, before=State()))
    gates.record(evidence(step=deploying(fails=fails), act=act))
    gates.brief(later)
    assert later.last_good[WEB] == last_good


def test_the_ledger_knows_where_a_run_began_and_when_it_is_the_last():
    gates = Gates()
    ledger = Ledger(gates)

    def take(step, before, after, act):
        seen = Evidence(step, before, after, State(), State(), act)
        ledger.record(seen, {}, after)
        gates.record(seen)
        return seen

    take(UPGRADE, State(), STOOD, Act({"run": "first"}))
    take(UPGRADE, STOOD, RAN, Act({"run": "second"}))
    seen = take(Step("helm upgrade", (Release(WEB),)), RAN, BY_HAND, Act())
    run = ledger.to_undo(UNDO)
    assert (run.id, run.made, run.targets[WEB]) == ("second", {WEB: [NEW]}, [Standing(OLD, STOOD)])
    assert ledger.is_last(run)
    assert ledger.to_undo(replace(UNDO, back=1)).id == "first"
    assert [seen.makers[uid][:2] for uid in ("r2", "r3")] == [("deployment", "second"), ("by hand", None)]


def test_the_expected_values_are_those_of_the_highest_layer_that_sets_a_key():
    step = deploying(options=("hotfix", "profile", "role", "values"))
    found = layers.of(step, step.releases[0])
    assert list(found)[:1] + list(found)[-2:] == ["profile", "values", "override"]
    assert layers.flat(found["override"]["site"], step) <= layers.expected(step, step.releases[0], None)
    assert layers.merge([{"a": {"b": 1, "c": [1]}}, {"a": {"c": [2]}}]) == {"a": {"b": 1, "c": [2]}}


def test_the_testers_own_edits_set_then_remove_and_then_add():
    layer = {
        "env+": [{"name": "A", "from": "layer"}, {"name": "B", "from": "layer"}],
        "env-": ["A"],
        "args+": ["--fast"],
        "args-": ["--quiet"],
        "pool=": {"limits": {"cpu": "layer"}},
    }
    assert edits.apply(edits.defaults("chart"), layer) == {
        "env": [{"name": "B", "value": "chart", "from": "layer"}, {"name": "A", "from": "layer"}],
        "args": ["chart", "--fast"],
        "pool": {"limits": {"cpu": "layer"}},
    }


def test_a_seed_keeps_its_steps_for_a_collection_without_patches():
    for seed in range(20):
        older = [(step.action, step.keys, step.salt) for step in draw(seed, 8, layering=False, undoing=False).steps]
        same = [
            step for step in draw(seed, 8).steps if "label" not in step.action + step.note and step.action != "undo"
        ]
        assert [(step.action, step.keys, step.salt) for step in same] == older[: len(same)]


def test_an_environment_prunes_only_what_it_listed_last():
    def stack(environment, *keys):
        return Step("deploy", tuple(map(Release, keys)), environment, ("prune",))

    keys = (WEB, API, "shared/db", "staging/web", "shared/jobs")
    everything, model = State(releases=dict.fromkeys(keys, FIRST)), Ownership()
    model.record(stack("shop@prod", *keys[:3]), True, everything)
    model.record(stack("shop@staging", *keys[3:]), True, everything)
    assert model.must_prune(stack("shop@prod", WEB)) == {API, "shared/db"}

    model.record(Step("deploy", (Release(API),)), True, everything)
    moved = stack("shop@prod", WEB, "common/web")
    assert (model.may_prune(moved), model.must_prune(moved)) == ({"shared/db"}, set())


def test_seeds_are_repeatable_and_reach_every_kind_of_step(tmp_path):
    histories = [draw(seed, 8) for seed in range(100)]
    assert [(each.helm, len(each.steps)) for each in histories[:2]] == [(3, 8), (4, 8)]
    assert {step.action for each in histories for step in each.steps} == set(ACTIONS)
    for history in histories:
        history.save(tmp_path / "saved.json")
        assert History.load(tmp_path / "saved.json") == draw(history.seed, 8)


def test_shrinking_leaves_only_what_the_failure_needs():
    full = Release(WEB, ("config/a", "secret/b", "volume/a"), "amid")
    deploy = Step("deploy", (full, Release(API)), "shop@prod", ("prune", "rollback_on_failure"))
    removal = Step("helm uninstall", (Release(WEB),))

    def failing_part(history):
        volumes = any("volume/a" in release.objects for step in history.steps for release in step.releases)
        return history if volumes and history.steps[-1] == removal else None

    history = History(0, 3, (UPGRADE, deploy, Step("hand keep", target="prod/secret/b"), removal))
    assert str(shrink(history, failing_part)) == "deploy shop@prod prod/web[volume/a]; helm uninstall prod/web"
