# Written by `optest generate`. Do not edit.
# From 6 tests, with fingerprint 40dee44e9081.
import pytest


@pytest.mark.optest(spec="space_to_depth.yaml")
def test_space_to_depth(optest_case):
    optest_case.check()
