# Written by `optest generate`. Do not edit.
# From 13 tests, with fingerprint 8665693dac5b.
import pytest


@pytest.mark.optest(spec="relu6.yaml")
def test_relu6(optest_case):
    optest_case.check()
