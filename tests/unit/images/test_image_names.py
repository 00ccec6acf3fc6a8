"""Where an image goes in a site's registry, and which texts count as images."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.chartlayers.helm.plugins.module_utils._base.errors import Failure
from ansible_collections.chartlayers.helm.plugins.module_utils._images.images import images_of, relocated
from ansible_collections.chartlayers.helm.plugins.module_utils._images.lookalikes import lookalikes
from ansible_collections.chartlayers.helm.plugins.module_utils._images.mentions import at_site, mentions
from ansible_collections.chartlayers.helm.plugins.module_utils._model.images import (
    ImageName,
    ImagePolicy,
    checked_registry,
)

SITE, DIGEST = "site.example:5000/shop", "sha256:" + "a" * 64
HOSTS = ["", "a.b/", "a.b:1/", "a.b-1/", "a.b.1/", "localhost/", "localhost:1/", "[::1]:1/", "[::1]/", "docker.io/"]
NAMES = st.builds(
    lambda host, path: ImageName.parse(host + "/".join(path)),
    st.sampled_from(HOSTS),
    st.lists(st.sampled_from(["a", "library", "a_1", "1"]), min_size=1, max_size=3),
)


@pytest.mark.parametrize(
    ("image", "moved"),
    [
        ("nginx", "docker.io/library/nginx"),
        ("index.docker.io/nginx:1", "docker.io/library/nginx:1"),
        ("bitnami/redis:7", "docker.io/bitnami/redis:7"),
        (f"Nexus.Example:10001/onap/so:1.2@{DIGEST}", f"nexus.example_10001/onap/so:1.2@{DIGEST}"),
        ("localhost/a", "localhost/a"),
        (f"{SITE}/already/there:1", "already/there:1"),
        (f"{SITE}ping/a:1", "site.example_5000/shopping/a:1"),
    ],
)
def test_image_keeps_its_source_under_the_prefix(image, moved):
    assert str(ImageName.parse(image).at(SITE)) == f"{SITE}/{moved}"


@given(NAMES, NAMES)
def test_moved_names_are_valid_and_never_collide(one, other):
    assert ImageName.parse(str(one.at(SITE))) == one.at(SITE) == one.at(SITE).at(SITE)
    assert (one.at(SITE) == other.at(SITE)) == (one == other)


@pytest.mark.parametrize("text", ["", "a:", "a/B", "a//b", "-a.b/c", "a.b/../c", "a@sha256:1", "a b", "http://a.b/c"])
def test_what_cannot_name_an_image(text):
    assert ImageName.parse(text) is None


@pytest.mark.parametrize("text", ["https://a.b", "nexus", "a.b/Shop", "me:s3same@a.b", "a.b/c:1"])
def test_registry_that_is_not_a_host_and_prefix_is_refused(text):
    with pytest.raises(Failure, match="is not host") as refusal:
        checked_registry(text, "registry")
    assert "s3same" not in str(refusal.value)


@pytest.mark.parametrize(
    "spec",
    [
        {"image": "a.b/c:1"},
        {"deep": [{"sidecarImage": "a.b/c:1"}]},
        {"image": {"repository": "a.b/c", "tag": 1}},
        {"image": {"registry": "a.b", "repository": "c", "tag": "1", "pullPolicy": "Always"}},
        {"image": {"repository": "a.b", "name": "c", "tag": "1"}},
        {"image": "a.b/c", "version": "1"},
        {"driver": {"repository": "a.b", "image": "c", "version": "1"}},
        {"image": "a.b/c:1", "version": "2", "repository": "https://a.b/git"},
        {"volumes": [{"image": {"reference": "a.b/c:1"}}]},
    ],
)
def test_every_image_that_is_found_is_moved(spec):
    moved = relocated({"apiVersion": "example.com/v1", "kind": "Thing", "spec": spec}, ImagePolicy(SITE))
    assert images_of(moved) == [f"{SITE}/a.b/c:1"]
    assert lookalikes([moved], lambda name: name.at(SITE) == name, ()) == {}


@pytest.mark.parametrize(
    ("spec", "found"),
    [
        ({"env": [{"name": "RELATED_IMAGE_DB", "value": "postgres:16"}]}, "postgres:16"),
        ({"env": [{"name": "KAFKAS", "value": "3.9=quay.example/kafka:0.45\n"}]}, "quay.example/kafka:0.45"),
        ({"args": ["--helper-image", "library/busybox"]}, "library/busybox"),
        ({"config": 'helper:\n  image: "busybox:1"\n'}, "busybox:1"),
        ({"image": {"repository": "a.b/c"}}, "a.b/c"),
        ({"image": "ubuntu-22.04"}, "ubuntu-22.04"),
        ({"driver": {"repository": "a.b", "image": "c"}}, "a.b/c"),
        ({"env": [{"name": "IMAGE_STORE_LOGIN", "value": "admin:hunter2"}]}, None),
        ({"containerImage": {"registry": "a.b", "tag": "1"}}, "a.b/*"),
        ({"url": "http://a.b/c:80", "taint": "a.b/gpu:NoSchedule", "imagePullPolicy": "a:b", "db": "host:5432"}, None),
    ],
)
def test_what_looks_like_an_image_is_named(spec, found):
    item = {"apiVersion": "example.com/v1", "kind": "Thing", "metadata": {"name": "one"}, "spec": spec}
    assert relocated(item, ImagePolicy(SITE)) == item
    assert lookalikes([item, {**item, "kind": "Secret"}], lambda _name: False, ()) == (
        {found: "Thing one"} if found else {}
    )


BUNDLED = {ImageName.parse(each) for each in ("a.b/c:stable", f"a.b/c@{DIGEST}", "redis:7", "x/y:latest")}


@pytest.mark.parametrize(
    ("text", "moved"),
    [
        ("--helper=a.b/c:stable", "--helper=@a.b/c:stable"),
        (
            "1=a.b/c:stable\n2=a.b/c:other,docker.io/library/redis:7",
            "1=@a.b/c:stable\n2=a.b/c:other,@docker.io/library/redis:7",
        ),
        (f'{{"from": "a.b/c:1@{DIGEST}"}}', f'{{"from": "@a.b/c:1@{DIGEST}"}}'),
        ("copy docker://a.b/c:stable ${TO:-a.b/c:stable}", "copy docker://@a.b/c:stable ${TO:-@a.b/c:stable}"),
        ("--cache-image=redis:7", "--cache-image=@docker.io/library/redis:7"),
        ("image: x/y", "image: @docker.io/x/y"),
        ("--server=redis:7 --folder=x/y", None),
        ("a.b/c:stable-2 other.a.b/c:stable https://a.b/c:stable mirror.example/a.b/c:stable", None),
    ],
)
def test_the_name_of_a_bundled_image_is_moved_in_any_text(text, moved):
    item, policy = {"apiVersion": "v1", "kind": "ConfigMap", "data": {"text": text}}, ImagePolicy(SITE)
    result = at_site(item, policy, BUNDLED)
    assert result["data"]["text"] == re.sub("@(?!sha256)", f"{SITE}/", moved or text)
    assert at_site(result, policy, BUNDLED) == result
    assert len(mentions(result, {each.at(SITE) for each in BUNDLED})) == len(
        set(re.findall(rf"{SITE}/[^\s}}]*", result["data"]["text"]))
    )
    assert at_site(item, ImagePolicy(SITE, ignored=("*",)), BUNDLED) == item
    assert at_site({**item, "kind": "Secret"}, policy, BUNDLED)["data"] == item["data"]
