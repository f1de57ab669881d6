# Written by `optest generate`. Do not edit.
# From 26 tests, with fingerprint 41d5badba034.
import pytest


@pytest.mark.optest(spec="average_pool_2d.yaml")
def test_average_pool_2d(optest_case):
    optest_case.check()
