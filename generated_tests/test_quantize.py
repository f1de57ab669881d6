# Written by `optest generate`. Do not edit.
# From 11 tests, with fingerprint a8a3b33200fe.
import pytest


@pytest.mark.optest(spec="quantize.yaml")
def test_quantize(optest_case):
    optest_case.check()
