# Written by `optest generate`. Do not edit.
# From 10 tests, with fingerprint bb21fefecf47.
import pytest


@pytest.mark.optest(spec="quantize.yaml")
def test_quantize(optest_case):
    optest_case.check()
