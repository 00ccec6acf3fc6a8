"""The quick form of ./dev fuzz."""

import pytest

from benchmarks.fuzz.readers import READERS, accepts

INPUTS = {"templates": 100, "archives": 200}


@pytest.mark.parametrize("reader", READERS)
def test_random_input_is_read_or_refused_with_a_failure(reader):
    accepted = [seed for seed in range(INPUTS.get(reader, 1000)) if accepts(reader, seed)]
    assert accepted, "The inputs never get past the reader's first check."
