"""What the guard decides about one object, and which releases a stack owns."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.chartlayers.helm.plugins.module_utils._deletion.guard import Afterwards, Cause, Leaving, judge
from ansible_collections.chartlayers.helm.plugins.module_utils._model import stamp
from ansible_collections.chartlayers.helm.plugins.module_utils._model.manifest import Ref, annotated, owned_by
from ansible_collections.chartlayers.helm.plugins.module_utils._model.merge import digest
from ansible_collections.chartlayers.helm.plugins.module_utils._model.record import Key
from ansible_collections.chartlayers.helm.plugins.module_utils._stack.ownership import find_ownership, shared_mark

OURS, OTHER = Key("shop", "web"), Key("shop", "db")
MAP, SECRET, VOLUME = (Ref("", kind, "shop", "a") for kind in ("ConfigMap", "Secret", "PersistentVolumeClaim"))
RESOURCE = Ref("example.com", "Database", "shop", "a")
CRD = Ref("apiextensions.k8s.io", "CustomResourceDefinition", "", "a")
HOME, FAR = Ref("", "Namespace", "", "shop"), Ref("", "Namespace", "", "far")
KEEP = {"helm.sh/resource-policy": "keep"}
OWNED = owned_by({}, *OURS)


def stays(ref, cause, live=OWNED, stored=None, **others):
    return not judge(Leaving(ref, stored or {}, cause), live, OURS, Afterwards(**others)).goes


@pytest.mark.parametrize("cause", [each for each in Cause if each != Cause.UNDO_ADOPTED])
def test_what_is_shared_kept_or_not_proved_ours_always_stays(cause):
    assert not stays(MAP, cause)
    assert stays(CRD, cause)
    assert stays(HOME, cause)
    assert stays(MAP, cause, holders={MAP: OTHER})
    assert stays(MAP, cause, users={MAP: RESOURCE})
    assert stays(MAP, cause, hooks={MAP})
    assert stays(FAR, cause, namespaces={"far"})
    for live in (annotated(OWNED, KEEP), owned_by({}, *OTHER), owned_by({}, "far", "web"), {"metadata": {}}):
        assert stays(MAP, cause, live)


@pytest.mark.parametrize("ref", [SECRET, VOLUME, RESOURCE, FAR, Ref("apps", "StatefulSet", "shop", "a")])
def test_data_goes_only_where_helm_would_delete_it_and_no_other_release_may_want_it(ref):
    assert [stays(ref, cause) for cause in (Cause.UPGRADE, Cause.UNINSTALL, Cause.CLEAN_UP)] == [False, False, True]
    assert stays(ref, Cause.UPGRADE, incomplete=True)


@pytest.mark.parametrize(
    ("group", "is_kept"), [("storage.k8s.io", True), ("snapshot.storage.k8s.io", True), ("networking.k8s.io", False)]
)
def test_rollback_keeps_what_volumes_rely_on_and_custom_resources_of_any_group(group, is_kept):
    assert stays(Ref(group, "Any", "", "a"), Cause.ROLLBACK) == is_kept


@pytest.mark.parametrize("ref", [SECRET, RESOURCE, Ref("apps", "StatefulSet", "shop", "a")])
def test_what_a_failed_upgrade_created_goes_although_another_release_is_not_rendered(ref):
    assert not stays(ref, Cause.UNDO, incomplete=True)
    assert stays(ref, Cause.UNDO_EXISTING, incomplete=True)


def test_edited_config_map_stays_while_a_release_that_may_want_it_is_not_rendered():
    stored, edited = {"kind": "ConfigMap"}, {**OWNED, "data": {"note": "mine"}}
    assert [stays(MAP, Cause.UPGRADE, live, stored, incomplete=True) for live in (OWNED, edited)] == [False, True]


@pytest.mark.parametrize("cause", Cause)
@pytest.mark.parametrize("ref", [VOLUME, FAR, Ref("", "PersistentVolume", "", "a")])
def test_no_cause_lets_a_volume_go_unprotected(cause, ref):
    verdict = judge(Leaving(ref, {}, cause), OWNED, OURS, Afterwards())
    assert verdict.goes == verdict.protected


@pytest.mark.parametrize("cause", Cause)
def test_no_warning_advises_deleting_a_volume_that_stays(cause):
    assert "delete" not in judge(Leaving(VOLUME, {}, cause), OWNED, OURS, Afterwards()).why.lower()


def test_claim_that_was_handed_over_before_a_failed_upgrade_is_not_called_its_leftover():
    verdict = judge(Leaving(VOLUME, {}, Cause.UNDO_EXISTING), OWNED, OURS, Afterwards())
    assert (verdict.goes, verdict.why) == (False, "it was there before this upgrade, and may hold data")


def test_policy_in_the_manifest_counts_as_it_does_for_helm():
    assert [stays(MAP, cause, stored=annotated({}, KEEP)) for cause in (Cause.UPGRADE, Cause.UNINSTALL)] == [
        False,
        True,
    ]


def test_clean_up_leaves_what_was_edited_or_cannot_be_read():
    assert stays(MAP, Cause.CLEAN_UP, {**OWNED, "data": {"a": "edited"}}, {"kind": "ConfigMap", "data": {"a": "b"}})
    assert stays(MAP, Cause.CLEAN_UP, None)


class Stacks:
    """Holds the labels that runs of one stack name leave behind."""

    def __init__(self):
        self.found = {}

    def run(self, keys, instance=None, prune=True):
        listed = {Key(*key.split("/")) for key in keys.split()}
        ownership = find_ownership("shop", instance, listed, self.found)
        for key in listed:
            self.found[key] = {**ownership.marks, **shared_mark(self.found.get(key, {}), ownership.marks)}
        for key in ownership.unlisted if prune else ():
            del self.found[key]
        return " ".join(map(str, ownership.unlisted))


@pytest.mark.parametrize(
    ("before", "after", "dropped"),
    [
        ("a/web", "a/shop", "a/web"),
        ("a/web b/db", "a/web", "b/db"),
        ("a/web a/db", "a/web b/cache", "a/db"),
        ("a/web b/db", "a/shop b/store", "a/web b/db"),
        ("prod/web", "staging/web", ""),
        ("prod/web mon/prod", "staging/web mon/staging", ""),
        ("prod/web mon/shared", "staging/web mon/shared", ""),
        ("prod/web mon/prod", "mon/staging", ""),
        ("mon/prod", "staging/web mon/staging", ""),
        ("a/web", "", ""),
    ],
)
def test_stack_drops_only_what_no_other_environment_could_own(before, after, dropped):
    stacks = Stacks()
    stacks.run(before)
    assert stacks.run(after) == dropped


def test_release_that_was_reported_is_pruned_later():
    stacks = Stacks()
    stacks.run("a/web")
    stacks.run("a/web b/db")
    assert stacks.run("a/web", prune=False) == stacks.run("a/web") == "b/db"


def test_lineage_that_version_1_0_let_grow_proves_nothing_about_another_namespace():
    stacks, labels = Stacks(), {stamp.STACK: "shop", stamp.LINEAGE: digest(["mon", "prod"])}
    stacks.found = {Key(*key.split("/")): labels for key in ("prod/web", "mon/prod", "staging/web", "mon/staging")}
    assert stacks.run("staging/web mon/staging") == ""
    assert stacks.run("prod/web") == "mon/prod"


RUNS = st.lists(st.tuples(st.sampled_from("pq"), st.sets(st.sampled_from(["@/b", "mon/@1", "mon/@2", "log/@"]))))


@given(RUNS, st.booleans())
def test_environment_never_drops_a_release_of_another(runs, one_namespace):
    """Each has a namespace of its own, or else an instance."""
    stacks = Stacks()
    for environment, keys in runs:
        anchor, instance = ("mon/@", environment) if one_namespace else ("@/a", None)
        dropped = stacks.run(" ".join([anchor, *keys]).replace("@", environment), instance)
        assert all(environment in key for key in dropped.split())


@pytest.mark.parametrize("instances", [(None, None), ("prod", "staging")])
def test_release_that_two_environments_listed_is_pruned_by_neither(instances):
    stacks, (prod, staging) = Stacks(), instances
    for _ in range(2):
        stacks.run("prod/web mon/shared", prod)
        stacks.run("staging/web staging/old mon/shared", staging)
    assert stacks.run("staging/web mon/own", staging) == "staging/old"
    assert stacks.run("prod/web mon/shared", prod) == stacks.run("prod/web", prod) == ""


def test_stack_that_moved_prunes_again_once_its_old_releases_are_gone():
    stacks = Stacks()
    stacks.run("a/web c/db")
    stacks.run("b/web c/db")
    del stacks.found[Key("a", "web")]
    assert stacks.run("b/web") == "c/db"
