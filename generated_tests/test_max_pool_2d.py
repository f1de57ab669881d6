# Written by `optest generate`. Do not edit.
# From 23 tests, with fingerprint c923bb69638f.
import pytest


@pytest.mark.optest(spec="max_pool_2d.yaml")
def test_max_pool_2d(optest_case):
    optest_case.check()
