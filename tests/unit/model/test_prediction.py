"""What an object will be after Helm: the rules that the dry run, the diff, the guard and the mending share."""

import base64
import copy

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.chartlayers.helm.plugins.module_utils._model.fields import as_stored, overlay, spell
from ansible_collections.chartlayers.helm.plugins.module_utils._model.manifest import Ref
from ansible_collections.chartlayers.helm.plugins.module_utils._model.prediction import Method, predict
from ansible_collections.chartlayers.helm.plugins.module_utils._model.repeated_keys import (
    confused_lists,
    with_wanted_entries,
)

WORKLOAD = Ref("apps", "Deployment", "shop", "web")
WIDGET = Ref("example.com", "Widget", "shop", "web")
SECRET = Ref("", "Secret", "shop", "web")
CRD = Ref("apiextensions.k8s.io", "CustomResourceDefinition", "", "web")
EDITED = [{"manager": "kubectl-edit", "operation": "Update"}]
SCALARS = st.dictionaries(st.sampled_from("abc"), st.sampled_from([0, 1, "x"]))
TEXTS = st.dictionaries(st.sampled_from("abc"), st.sampled_from("xy"))
METHODS = st.sampled_from(Method)


def item(ref, writers=(), **body):
    metadata = {"name": ref.name, "resourceVersion": "7", "managedFields": list(writers)}
    return {"apiVersion": f"{ref.group}/v1".lstrip("/"), "kind": ref.kind, "metadata": metadata, **body}


def of_specs(method, ref, wanted, *stored):
    return predict(method, ref, item(ref, spec=wanted), [{ref: item(ref, spec=each)} for each in stored])


def encoded(texts):
    return {key: base64.b64encode(text.encode()).decode() for key, text in texts.items()}


@given(METHODS, SCALARS, SCALARS, SCALARS)
def test_wanted_fields_win_dropped_fields_go_and_added_fields_stay_unless_replaced(method, wanted, base, held):
    prediction, live = of_specs(method, WORKLOAD, wanted, base), item(WORKLOAD, spec=held)
    originals = copy.deepcopy((prediction, live))
    added = {} if method == Method.REPLACE else {key: value for key, value in held.items() if key not in base}
    expected = {**added, **wanted}
    assert prediction.written_over(live)["spec"] == expected
    assert [prediction.value(live, ("spec", key)) for key in "abc"] == [expected.get(key) for key in "abc"]
    assert (prediction, live) == originals


@given(st.sampled_from(["data", "stringData"]), TEXTS, TEXTS, TEXTS, st.booleans())
def test_the_keys_that_a_diff_shows_as_kept_are_those_left_after_the_mending(section, wanted, base, held, rolls_back):
    new, old = (item(SECRET, **{section: encoded(x) if section == "data" else x}) for x in (wanted, base))
    prediction = predict(Method.PATCH, SECRET, new, [{SECRET: old}], rolls_back)
    # Helm's patch removes a key from the section that the chart had it in, and the server stores no stringData.
    patched = {key: text for key, text in held.items() if section == "stringData" or key not in base}
    after_helm = item(SECRET, data=encoded({**patched, **wanted}))
    mended = overlay(after_helm, {}, prediction.leftovers(after_helm))
    assert mended["data"] == {**prediction.kept_keys(item(SECRET, data=encoded(held))), **as_stored(new)["data"]}


@pytest.mark.parametrize(
    ("method", "section", "rolls_back", "kept"),
    [
        (Method.PATCH, "data", False, ["added"]),
        (Method.PATCH, "stringData", False, ["rotated", "added"]),
        (Method.PATCH, "stringData", True, ["goes", "rotated", "added"]),
        (Method.APPLY, "data", False, ["rotated", "added"]),
        (Method.REPLACE, "stringData", False, []),
    ],
)
def test_which_keys_a_secret_keeps(method, section, rolls_back, kept):
    texts = {"goes": "a", "rotated": "b"}
    old = item(SECRET, **{section: encoded(texts) if section == "data" else texts})
    live = item(SECRET, data=encoded({**texts, "rotated": "by hand", "added": "by hand"}))
    assert list(predict(method, SECRET, item(SECRET), [{SECRET: old}], rolls_back).kept_keys(live)) == kept


@pytest.mark.parametrize(
    ("method", "ref", "writers", "leftovers"),
    [
        (Method.APPLY, WORKLOAD, EDITED, ["spec.b"]),
        (Method.APPLY, WORKLOAD, [{**EDITED[0], "subresource": "status"}], []),
        (Method.APPLY, CRD, EDITED, []),
        (Method.PATCH, WORKLOAD, EDITED, []),
    ],
)
def test_only_server_side_apply_leaves_a_dropped_field_and_only_after_an_edit(method, ref, writers, leftovers):
    prediction = of_specs(method, ref, {"a": 1}, {"a": 1, "b": 1})
    assert list(map(spell, prediction.leftovers(item(ref, writers, spec={"a": 1, "b": 2})))) == leftovers


def test_helm_overlooks_what_only_another_revision_than_its_base_states():
    prediction = of_specs(Method.PATCH, WORKLOAD, {"a": 1}, {"b": 1}, {"a": 2, "b": 2, "c": 2})
    assert prediction.overlooked() == [("spec", "c")]


@pytest.mark.parametrize(
    ("method", "ref", "size"), [(Method.PATCH, WIDGET, 2), (Method.PATCH, WORKLOAD, 1), (Method.REPLACE, WIDGET, 1)]
)
def test_a_two_way_patch_leaves_an_edit_that_the_chart_does_not_touch(method, ref, size):
    prediction = of_specs(method, ref, {"size": 1, "color": "blue"}, {"size": 1, "color": "red"})
    live = item(ref, spec={"size": 2, "color": "red"})
    assert prediction.written_over(live)["spec"] == {"size": size, "color": "blue"}
    assert prediction.restored(live)["spec"] == {"size": 1, "color": "blue"}


A, B, C = ({"name": name} for name in "abc")


@pytest.mark.parametrize(
    ("base", "live", "wanted", "result"),
    [
        ({"a": None}, {"a": "default"}, {"a": None}, {}),
        ({"a": None}, {"a": "default"}, {}, {}),
        ({}, {"a": "default"}, {"a": ""}, {"a": ""}),
        ({}, {"strategy": {"type": "R", "rollingUpdate": 1}}, {"strategy": {"type": "N"}}, {"strategy": {"type": "N"}}),
        ({}, {"other": {"type": "R", "more": 1}}, {"other": {"type": "N"}}, {"other": {"type": "N", "more": 1}}),
        ({"env": [A]}, {"env": [C, A]}, {"env": [B]}, {"env": [C, B]}),
        ({"rules": [A]}, {"rules": [C, A]}, {"rules": [B]}, {"rules": [B]}),
        (
            {},
            {"ports": [{"port": 1, "nodePort": 2}]},
            {"ports": [{"port": 1}]},
            {"ports": [{"port": 1, "nodePort": 2}]},
        ),
        ({}, {"volumes": [{**A, "emptyDir": {}}]}, {"volumes": [{**A, "nfs": 1}]}, {"volumes": [{**A, "nfs": 1}]}),
    ],
)
def test_a_strategic_patch_treats_empty_values_unions_and_lists_as_helms_does(base, live, wanted, result):
    assert of_specs(Method.PATCH, WORKLOAD, wanted, base).written_over(item(WORKLOAD, spec=live))["spec"] == result


@pytest.mark.parametrize(
    ("base", "wanted", "lists"), [([A], [A, A], 1), ([A, A], [A, A], 0), ([{}], [{}], 1), ([A], [A, B], 0)]
)
def test_a_patch_may_fail_on_a_list_whose_entries_lack_or_share_their_key(base, wanted, lists):
    prediction = of_specs(Method.PATCH, WORKLOAD, {"env": wanted}, {"env": base})
    assert len(prediction.unmergeable(item(WORKLOAD, spec={"env": base}))) == lists


def test_twin_ports_are_mended_once_and_keep_their_node_port_and_an_added_port():
    def service(*ports):
        return item(Ref("", "Service", "shop", "web"), spec={"ports": list(ports)})

    tcp, udp, added = {"name": "tcp", "port": 53}, {"name": "udp", "port": 53, "protocol": "UDP"}, {"port": 9}
    old, new, assigned = service(tcp), service(tcp, udp), {"nodePort": 30053}
    mended = with_wanted_entries(service(added, {**udp, **assigned}), old, new)
    assert mended == service({**tcp, **assigned}, {**udp, **assigned}, added)
    assert with_wanted_entries(mended, old, new) is mended


TWINS = [{"containerPort": 53}, {"containerPort": 53, "protocol": "UDP"}]


@pytest.mark.parametrize(
    ("spec", "confused"),
    [
        ({"template": {"spec": {"containers": [{"name": "a", "ports": TWINS}]}}}, ["ports"]),
        ({"template": {"spec": {"containers": [{"name": "a", "env": [{"name": "A"}] * 2}]}}}, ["env"]),
        ({"template": {"spec": {"imagePullSecrets": [{}, None]}}}, []),
        ({"egress": [{"ports": [{"port": 53}, {"port": 53, "protocol": "UDP"}]}]}, []),
    ],
)
def test_a_patch_confuses_only_the_lists_that_it_merges_by_a_repeated_key(spec, confused):
    assert [field[-1] for field in confused_lists({"spec": spec}, {"spec": spec})] == confused
