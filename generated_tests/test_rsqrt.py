# Written by `optest generate`. Do not edit.
# From 14 tests, with fingerprint ccc417a8295e.
import pytest


@pytest.mark.optest(spec="rsqrt.yaml")
def test_rsqrt(optest_case):
    optest_case.check()
