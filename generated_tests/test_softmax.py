# Written by `optest generate`. Do not edit.
# From 21 tests, with fingerprint 220033ba384a.
import pytest


@pytest.mark.optest(spec="softmax.yaml")
def test_softmax(optest_case):
    optest_case.check()
