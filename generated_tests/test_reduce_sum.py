# Written by `optest generate`. Do not edit.
# From 17 tests, with fingerprint 876c92574edf.
import pytest


@pytest.mark.optest(spec="reduce_sum.yaml")
def test_reduce_sum(optest_case):
    optest_case.check()
