# Written by `optest generate`. Do not edit.
# From 18 tests, with fingerprint 1dbb64060acc.
import pytest


@pytest.mark.optest(spec="sub.yaml")
def test_sub(optest_case):
    optest_case.check()
