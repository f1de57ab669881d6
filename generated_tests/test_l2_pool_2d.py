# Written by `optest generate`. Do not edit.
# From 20 tests, with fingerprint cb8f57adbea4.
import pytest


@pytest.mark.optest(spec="l2_pool_2d.yaml")
def test_l2_pool_2d(optest_case):
    optest_case.check()
