"""A bundled chart's schema holds what it referred to by URL."""

import json

import pytest

from ansible_collections.chartlayers.helm.plugins.module_utils._base.errors import Failure
from ansible_collections.chartlayers.helm.plugins.module_utils._bundle.schemas import whole_schema

WEB, PORT = "https://schemas.example", {"type": "integer"}
DOCUMENTS = {
    f"{WEB}/port.json": {"$schema": "http://json-schema.org/draft-07/schema#", **PORT},
    f"{WEB}/v1/all.json": {
        "definitions": {
            "a/b c": {"$ref": "../port.json"},
            "near": {"$ref": "#/definitions/listed/anyOf/0"},
            "listed": {"anyOf": [PORT]},
            "anchored": {"$anchor": "port", **PORT},
            "moved": {"$id": f"{WEB}/other.json", "items": {"$ref": "port.json"}},
            "unused": {"$ref": "missing.json"},
        }
    },
    f"{WEB}/tree.json": {"items": {"$ref": "#"}},
    f"{WEB}/dynamic.json": {"$dynamicRef": "#node"},
    f"{WEB}/list.json": [1],
}


def whole(schema):
    return whole_schema(json.dumps(schema).encode(), lambda url: json.dumps(DOCUMENTS[url]).encode())


def followed(schema, node):
    while "$ref" in node:
        node = schema["definitions"][node["$ref"].removeprefix("#/definitions/")]
    return node


@pytest.mark.parametrize(
    "reference",
    [
        f"{WEB}/port.json#",
        "port.json",
        "v1/all.json#/definitions/a~1b%20c",
        "v1/all.json#/definitions/near",
        "v1/all.json#/definitions/moved/items",
        "v1/all.json#port",
        "#/$defs/own",
    ],
)
def test_a_reference_leads_to_the_same_rules_without_a_download(reference):
    properties = {"default": {"$ref": reference}, "id": {"const": {"$ref": "data"}}}
    schema = whole({"$id": f"{WEB}/chart.json", "properties": properties, "$defs": {"own": {"$ref": "port.json"}}})
    assert followed(schema, schema["properties"]["default"]) == PORT
    assert schema["properties"]["id"] == properties["id"]
    assert WEB not in json.dumps(schema)


def test_a_document_may_refer_to_itself():
    schema = whole({"$ref": f"{WEB}/tree.json"})
    assert followed(schema, followed(schema, schema)["items"]).keys() == {"items"}


def test_a_draft_of_its_own_becomes_the_one_that_it_is_written_in():
    assert whole({"$schema": f"{WEB}/port.json"})["$schema"] == "http://json-schema.org/draft-07/schema#"


@pytest.mark.parametrize(
    "schema",
    [
        True,
        {"$id": f"{WEB}/chart.json", "items": {"$ref": "#/definitions/port"}, "definitions": {"port": PORT}},
        {"$id": "urn:example:chart", "items": {"$ref": "#/definitions/port"}, "definitions": {"port": PORT}},
        {"items": {"$ref": f"{WEB}/held.json"}, "$defs": {"held": {"$id": f"{WEB}/held.json"}}},
        {"items": {"$ref": "http://json-schema.org/draft-07/schema#"}},
    ],
)
def test_a_schema_that_needs_no_download_stays_as_it_is(schema):
    assert whole(schema) is None


@pytest.mark.parametrize(
    ("reference", "cause"),
    [
        ("parts/port.json", "is a file outside the chart"),
        (f"{WEB}/port.json#/nowhere", 'has no "/nowhere"'),
        (f"{WEB}/list.json", "is not a schema"),
        (f"{WEB}/dynamic.json", "dynamicRef"),
        ("https://[", "malformed"),
    ],
)
def test_what_cannot_be_copied_is_named(reference, cause):
    with pytest.raises(Failure, match=cause):
        whole({"$ref": reference})
