# Written by `optest generate`. Do not edit.
# From 17 tests, with fingerprint 980a2b506d70.
import pytest


@pytest.mark.optest(spec="l2_normalization.yaml")
def test_l2_normalization(optest_case):
    optest_case.check()
