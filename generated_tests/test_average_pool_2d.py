# Written by `optest generate`. Do not edit.
# From 25 tests, with fingerprint 37b857b02c32.
import pytest


@pytest.mark.optest(spec="average_pool_2d.yaml")
def test_average_pool_2d(optest_case):
    optest_case.check()
