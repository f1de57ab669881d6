# Written by `optest generate`. Do not edit.
# From 12 tests, with fingerprint a2f83d0eab5a.
import pytest


@pytest.mark.optest(spec="concatenation.yaml")
def test_concatenation(optest_case):
    optest_case.check()
