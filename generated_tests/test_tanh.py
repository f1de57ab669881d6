# Written by `optest generate`. Do not edit.
# From 14 tests, with fingerprint 624b1ec0f533.
import pytest


@pytest.mark.optest(spec="tanh.yaml")
def test_tanh(optest_case):
    optest_case.check()
