# Written by `optest generate`. Do not edit.
# From 24 tests, with fingerprint 5582e33d5065.
import pytest


@pytest.mark.optest(spec="max_pool_2d.yaml")
def test_max_pool_2d(optest_case):
    optest_case.check()
