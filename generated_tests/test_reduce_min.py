# Written by `optest generate`. Do not edit.
# From 13 tests, with fingerprint 8be3ab336c2f.
import pytest


@pytest.mark.optest(spec="reduce_min.yaml")
def test_reduce_min(optest_case):
    optest_case.check()
