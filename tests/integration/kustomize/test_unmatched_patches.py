"""A patch that several releases share upgrades only those in which it matches."""

import pytest

pytestmark = pytest.mark.helm(4)


def test_a_shared_patch_upgrades_only_the_releases_that_it_matches(any_app):
    def deploy(*patches, **options):
        listed = [{"target": {"name": name}, "patch": {"data": {"word": word}}} for name, word in patches]
        return any_app.stack({"name": "a"}, {"name": "b"}, defaults={"patches": listed}, **options)

    def upgraded(*patches):
        return [each["name"] for each in deploy(*patches)["releases"] if each["changed"]]

    deploy()
    assert upgraded(("a", "one")) == ["a"]
    assert not deploy(("a", "one"), binary_path="/bin/false")["changed"]
    assert deploy(("a", "one"), ("typo", "x"), fails=True)["msg"].startswith("patches[1] matches no object")
    assert upgraded(("a", "two")) == ["a"]
    assert upgraded(("b", "two")) == ["a", "b"]
    assert upgraded() == ["b"]
    assert [any_app.get("configmap", name)["data"].get("word") for name in "ab"] == [None, None]
