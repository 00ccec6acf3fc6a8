"""The stand-in of a secret number."""

import pytest

from ansible_collections.chartlayers.helm.plugins.module_utils._secrets.stand_ins import stand_in


@pytest.mark.parametrize("number", [73914682, 10, 99999, -4711, 12.75, 65535, 2**63 - 1])
def test_no_digit_of_a_number_stays_and_its_size_does(number):
    other = stand_in(number)
    assert type(other) is type(number)
    assert [own for own, x in zip(str(number), str(other), strict=True) if own == x and own.isdigit()] == []
    assert all(other < limit for limit in (2**16, 2**63) if number < limit)
