"""An option that reuses values works by itself, and takes them only from a good revision."""

import pytest

from tests.support.releases import REFUSED

pytestmark = pytest.mark.helm(3)


@pytest.mark.parametrize("option", ["reuse_values", "reset_then_reuse_values"])
def test_an_option_reuses_by_itself_and_contradicts_reset_values(option, any_app):
    any_app(values={"first": 1})
    any_app(values={"second": 2}, **{option: True})
    refused = any_app(values={"third": 3}, reset_values=True, fails=True, **{option: True})
    assert f"{option} keeps the earlier values, and reset_values drops them" in refused["msg"]
    assert any_app.seen() == {"first": 1, "second": 2}


def test_values_of_a_revision_that_failed_its_tests_are_not_reused(any_app):
    any_app.add(refused=REFUSED)
    any_app(values={"db": "right"}, test=True)
    any_app(values={"db": "wrong", "refuse": "test"}, test=True, fails=True)
    assert any_app.seen()["db"] == "wrong"
    any_app(values={"other": 1}, reset_then_reuse_values=True)
    assert any_app.seen() == {"db": "right", "other": 1}


def test_values_of_a_failed_first_install_are_neither_reused_nor_dropped(any_app):
    any_app.add(refused=REFUSED)
    any_app(values={"db": "wrong", "refuse": "post-install"}, fails=True)
    assert "would lose db, refuse" in any_app(values={"other": 1}, reuse_values=True, fails=True)["msg"]
    assert any_app.seen()["db"] == "wrong"
    any_app(values={"db": "right", "refuse": "nothing"}, reuse_values=True)
    assert any_app.seen() == {"db": "right", "refuse": "nothing"}


def test_a_null_over_a_reused_value_is_no_finding(any_app):
    def kinds(**values):
        findings = any_app(values=values, reset_then_reuse_values=True)["findings"]
        return [each["kind"] for each in findings if each["key"] in ("conf.debug", "conf.never")]

    any_app(values={"conf": {"debug": 1, "level": 2}})
    assert "null_removes_nothing" not in kinds(conf={"debug": None})
    assert kinds(conf={"debug": None, "never": None}).count("null_removes_nothing") == 1
    assert any_app.seen()["conf"].get("debug") is None
