# Written by `optest generate`. Do not edit.
# From 21 tests, with fingerprint 693b85cc4adf.
import pytest


@pytest.mark.optest(spec="l2_pool_2d.yaml")
def test_l2_pool_2d(optest_case):
    optest_case.check()
