"""Many secrets are found at once, with work that grows no faster than their number."""

import hashlib
import sys

from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.chartlayers.helm.plugins.module_utils._base.search import Search
from ansible_collections.chartlayers.helm.plugins.module_utils._secrets.masked_pair import masked_pair
from ansible_collections.chartlayers.helm.plugins.module_utils._secrets.secrecy import MASK
from ansible_collections.chartlayers.helm.plugins.module_utils._secrets.secrets import Secrets
from ansible_collections.chartlayers.helm.plugins.module_utils._secrets.stand_ins import fragments, stand_in
from ansible_collections.chartlayers.helm.plugins.module_utils._secrets.stored import reaching_a_secret

LETTERS = "ab]^-\\\né"


@given(st.sets(st.text(LETTERS, min_size=1, max_size=10), max_size=6), st.text(LETTERS, max_size=30))
def test_every_occurrence_of_every_word_is_found(words, text):
    text += "".join(sorted(words)[:2])
    expected = [(start, word) for start in range(len(text)) for word in words if text.startswith(word, start)]
    assert sorted(Search(words).matches(text)) == sorted(expected)


def test_secrets_that_overlap_leave_no_part_of_either():
    assert Secrets(["correct-horse", "horse-battery"]).mask_text("a correct-horse-battery b") == f"a {MASK} b"


def lines_run_to_mask_a_rotation(count):
    def values(salt):
        return {f"k{n}": f"word-{hashlib.sha256(f'{salt}{n}'.encode()).hexdigest()[:12]}" for n in range(count)}

    def rendered(given):
        env = [{"name": name, "value": value} for name, value in given.items()]
        return {"env": env, "file": "\n".join(f"{name}={value}" for name, value in given.items())}

    old, new, lines = values("old"), values("new"), 0
    twin = {name: stand_in(value) for name, value in new.items()}

    def count_line(*_event):
        nonlocal lines
        lines += 1
        return count_line

    tracer = sys.gettrace()
    sys.settrace(count_line)
    try:
        reaching = reaching_a_secret(new, [{"kind": "Secret", "stringData": new}])
        secrets = Secrets(
            [*old.values(), *reaching.values(), *twin.values(), *fragments(rendered(new), rendered(twin))]
        )
        shown = [masked_pair(rendered(old), rendered(new), rendered(twin), secrets), secrets.mask_tree(new)]
    finally:
        sys.settrace(tracer)
    assert "word-" not in str(shown)
    return lines


def test_ten_times_the_secrets_take_ten_times_the_work():
    lines_run_to_mask_a_rotation(1)  # this compiles the patterns that later calls reuse
    assert lines_run_to_mask_a_rotation(500) < 11 * lines_run_to_mask_a_rotation(50)
