# Written by `optest generate`. Do not edit.
# From 6 tests, with fingerprint 68d877f178d8.
import pytest


@pytest.mark.optest(spec="depth_to_space.yaml")
def test_depth_to_space(optest_case):
    optest_case.check()
