# Written by `optest generate`. Do not edit.
# From 10 tests, with fingerprint 4c4f49ed3bb7.
import pytest


@pytest.mark.optest(spec="concatenation.yaml")
def test_concatenation(optest_case):
    optest_case.check()
