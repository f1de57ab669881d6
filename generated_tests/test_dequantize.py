# Written by `optest generate`. Do not edit.
# From 9 tests, with fingerprint e9ecf2aed6cb.
import pytest


@pytest.mark.optest(spec="dequantize.yaml")
def test_dequantize(optest_case):
    optest_case.check()
