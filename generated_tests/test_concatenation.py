# Written by `optest generate`. Do not edit.
# From 9 tests, with fingerprint 41098b4f8220.
import pytest


@pytest.mark.optest(spec="concatenation.yaml")
def test_concatenation(optest_case):
    optest_case.check()
