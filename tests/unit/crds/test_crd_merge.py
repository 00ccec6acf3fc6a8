"""A merged schema prunes nothing that the live one kept."""

from hypothesis import given, settings
from hypothesis import strategies as st

from ansible_collections.chartlayers.helm.plugins.module_utils._crds.merge import (
    keep_everything,
    keep_used_fields,
    keep_what_others_set,
)

OPEN = "x-kubernetes-preserve-unknown-fields"
TEXT = {"type": "string"}
KEYS = st.sampled_from("abc")


def fields(**properties):
    return {"type": "object", "properties": properties}


def nested(inner):
    objects = st.dictionaries(KEYS, inner).map(lambda properties: fields(**properties))
    return st.one_of(
        objects,
        objects.map(lambda each: {**each, OPEN: True}),
        inner.map(lambda each: {"type": "array", "items": each}),
        inner.map(lambda each: {"type": "object", "additionalProperties": each}),
    )


SCHEMAS = st.recursive(st.sampled_from([TEXT, {OPEN: True}]), nested, max_leaves=5)
ANYTHING = st.recursive(st.just("x"), lambda x: st.dictionaries(KEYS, x) | st.lists(x, max_size=2), max_leaves=4)


def values(schema):
    if schema.get("type") == "array":
        return st.lists(values(schema["items"]), max_size=2)
    if "additionalProperties" in schema:
        return st.dictionaries(KEYS, values(schema["additionalProperties"]))
    if schema.get("type") == "object":
        unknown = dict.fromkeys("abc" if schema.get(OPEN) else "", ANYTHING)
        return st.fixed_dictionaries(
            {}, optional={**unknown, **{k: values(v) for k, v in schema["properties"].items()}}
        )
    return ANYTHING if schema.get(OPEN) else st.just("x")


def pruned(value, schema):
    """Does to a resource what the API server does."""
    if isinstance(value, list):
        return [pruned(item, schema.get("items", {OPEN: schema.get(OPEN)})) for item in value]
    if not isinstance(value, dict):
        return value
    other = schema.get("additionalProperties") or ({OPEN: True} if schema.get(OPEN) else None)
    rules = {key: schema.get("properties", {}).get(key, other) for key in value}
    return {key: pruned(item, rules[key]) for key, item in value.items() if rules[key] is not None}


def crd(**versions):
    """The last version is the stored one."""
    entries = [
        {
            "name": name,
            "served": True,
            "storage": name == [*versions][-1],
            "schema": {"openAPIV3Schema": fields(spec=s)},
        }
        for name, s in versions.items()
    ]
    return {"spec": {"versions": entries}}


def schema_of(item, index=0):
    return item["spec"]["versions"][index]["schema"]["openAPIV3Schema"]


@settings(max_examples=400)
@given(SCHEMAS, SCHEMAS, st.data())
def test_no_resource_loses_a_field(old, new, data):
    resource = {"spec": data.draw(values(old))}
    used = keep_used_fields(crd(v1=new), crd(v1=old), lambda _version: [resource])
    for merged in (used, keep_everything(crd(v1=new), crd(v1=old))):
        assert pruned(resource, schema_of(merged.crd)) == resource
        assert bool(merged.kept) == (merged.crd != crd(v1=new))


@given(SCHEMAS, SCHEMAS)
def test_chart_has_its_way_when_there_is_no_resource(old, new):
    assert keep_used_fields(crd(v1=new), crd(v1=old), lambda _version: []) == (crd(v1=new), [])


def test_new_storage_version_gets_the_fields_that_would_be_stored_under_it():
    old, new = crd(v1=fields(a=TEXT)), crd(v1=fields(a=TEXT), v2=fields(b=TEXT))
    merged = keep_used_fields(new, old, lambda _version: [{"spec": {"a": "x"}}])
    assert (merged.kept, schema_of(merged.crd, 1)) == (["v2.spec.a"], fields(spec=fields(a=TEXT, b=TEXT)))


def test_shared_copy_that_both_adds_and_lacks_keeps_the_stored_version_and_its_choices():
    live = crd(v1=fields(a={**TEXT, "enum": ["x", "y"]}), v2=fields())
    merged = keep_everything(crd(v1=fields(a={**TEXT, "enum": ["x"]}, b=TEXT)), live)
    assert merged.crd == crd(v1=fields(a={**TEXT, "enum": ["x", "y"]}, b=TEXT), v2=fields())
    assert merged.kept == ["choices of v1.spec.a", "v2"]


def test_conversion_goes_with_the_chart_that_brought_it_and_keeps_an_injected_certificate():
    def converting(manager, **client):
        owned = {"f:spec": {"f:conversion": {"f:webhook": {"f:clientConfig": {"f:url": {}}}}}}
        conversion = {"strategy": "Webhook", "webhook": {"clientConfig": {"url": "a", **client}}}
        return {
            "metadata": {"managedFields": [{"manager": manager, "fieldsV1": owned}]},
            "spec": {"conversion": conversion},
        }

    assert keep_what_others_set({"spec": {}}, converting("helm")) == {"spec": {}}
    assert keep_what_others_set({"spec": {}}, converting("operator"))["spec"] == converting("operator")["spec"]
    assert keep_what_others_set(converting("helm"), converting("helm", caBundle="ca")) == converting(
        "helm", caBundle="ca"
    )
    placeholder = converting("helm", url="placeholder")
    assert keep_what_others_set(placeholder, converting("operator"))["spec"] == converting("operator")["spec"]
    for manager in ("helm", "kubectl-client-side-apply"):
        assert keep_what_others_set(placeholder, converting(manager)) == placeholder


def test_older_copy_does_not_move_the_storage_to_a_narrower_version():
    narrow, wide = fields(size=TEXT), fields(size=TEXT, backup=TEXT)
    live, older = crd(v1beta1=narrow, v1=wide), crd(v1=wide, v1beta1=narrow)
    assert keep_everything(older, live) == (live, ["v1beta1.spec.backup"])
    used = keep_used_fields(older, live, lambda _version: [{"spec": {"backup": "x"}}])
    assert schema_of(used.crd, 1) == fields(spec=wide)
