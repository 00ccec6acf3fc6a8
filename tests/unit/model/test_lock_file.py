"""A lock file is read as it was meant, or refused with the line at fault. Never regenerate the sample."""

import json

import pytest
import yaml

from ansible_collections.chartlayers.helm.plugins.module_utils._base.errors import Failure
from ansible_collections.chartlayers.helm.plugins.module_utils._model.lock import Pin, Pins, ReleaseLock
from ansible_collections.chartlayers.helm.plugins.module_utils._model.lock_file import lock_of, lock_text, read_lock
from ansible_collections.chartlayers.helm.plugins.module_utils._model.request import ChartSource, RepositoryAccess
from tools.layout import ROOT

SAMPLE = (ROOT / "tests/cases/format-1/lock.yml").read_text()
WEB = Pin("https://charts.example.com/web", "1.10", "sha256:" + "0123456789abcdef" * 4)
VERSION = '      version: "1.10"\n'


def read(text):
    return read_lock(text if isinstance(text, bytes) else text.encode(), "locks/a.yml")


def test_stored_lock_opens_and_is_written_in_the_same_bytes_whatever_its_order():
    lock = read(SAMPLE)
    assert (lock["shop"]["web"], lock["tools"]) == (Pins(WEB), {})
    assert [each.version for each in lock["shop"]["api"].dependencies] == ["2.0.0-rc.1+build.7", "v3.1.0"]
    assert lock_text({name: dict(reversed(lock[name].items())) for name in reversed(lock)}) == SAMPLE


@pytest.mark.parametrize(
    "saved",
    [
        SAMPLE.replace("\n", "\r\n"),
        SAMPLE.encode("utf-8-sig"),
        SAMPLE.encode("utf-16"),
        SAMPLE.replace('"', ""),
        f"---\n{SAMPLE.replace('tools: {}', 'tools:')}---\n",
        SAMPLE.replace("sha256:0123456789abcdef", "0123456789ABCDEF"),
        json.dumps(yaml.safe_load(SAMPLE)),
    ],
    ids=["crlf", "bom", "utf-16", "no quotes", "markers", "bare digest", "json"],
)
def test_lock_means_the_same_however_it_was_saved(saved):
    assert read(saved) == read(SAMPLE)


@pytest.mark.parametrize(
    ("damaged", "message"),
    [
        ("", "is empty"),
        (SAMPLE + "---\n" + SAMPLE, "several YAML documents"),
        ("app_name: shop\n", "is no lock"),
        (SAMPLE.replace("format: 1", "format: 2"), "Install the newer"),
        (SAMPLE.replace(VERSION, f"<<<<<<< HEAD\n{VERSION}=======\n{VERSION}>>>>>>> b\n"), "line 20: a merge conflict"),
        (SAMPLE.replace(VERSION, VERSION * 2), 'line 21: "version" is also on line 20'),
        (SAMPLE.replace("east/cache", "web"), '"web" is also on line 14'),
        (SAMPLE.replace(VERSION, ""), "line 18: version is missing"),
        (SAMPLE.replace(VERSION, VERSION.replace("version", "verison")), 'line 20: "verison" is not one of'),
        (SAMPLE.replace('"1.10"', '"^1.10"'), "line 20: version is not one version"),
        (SAMPLE.replace('"1.10"', ""), "line 20: version is empty"),
        (SAMPLE.replace('"1.10"', "!vault x"), "takes no tag"),
        (SAMPLE.replace('cdef"', '"'), "line 21: digest is not"),
        (SAMPLE.replace("  shop:\n", "").replace("  tools: {}\n", ""), "is not a map"),
    ],
    ids=lambda each: each[:24] if len(each) < 50 else "",
)
def test_damaged_lock_is_refused_with_its_file_and_the_cause(damaged, message):
    with pytest.raises(Failure, match=f"^The lock file locks/a.yml.*{message}"):
        read(damaged)


def test_version_that_ansible_has_made_a_number_is_refused():
    with pytest.raises(Failure, match="not a string in quotes"):
        lock_of(yaml.safe_load(SAMPLE.replace('"1.10"', "1.10")), "in the option lock")


@pytest.mark.parametrize(
    ("pinned", "wanted", "refusal"),
    [
        ("1.2.0", None, None),
        ("v1.2.0", "1.2.0", None),
        ("1.2.0+b1", "^1", None),
        ("2.0.0-rc.1", "devel", None),
        ("2.0.0-rc.1", None, "is a prerelease"),
        ("2.0.0", "^1", "outside the range"),
        ("1.2.0+b1", "1.2.0+b2", "outside the range"),
    ],
)
def test_pin_must_be_a_version_that_helm_could_take_for_the_range(pinned, wanted, refusal):
    lock = ReleaseLock(Pins(WEB._replace(version=pinned)), "a.yml", "Mend it.")
    access = RepositoryAccess(flags=(("--devel", "true"),) if wanted == "devel" else ())
    url = "https://user:word@charts.example.com/"
    source = ChartSource("web", None if wanted == "devel" else wanted, url, access=access, lock=lock)
    if refusal:
        with pytest.raises(Failure, match=f"{refusal}.*Mend it"):
            source.pin()
    else:
        assert source.pin().version == pinned
