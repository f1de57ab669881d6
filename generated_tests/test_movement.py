# Written by `optest generate`. Do not edit.
# From 76 tests, with fingerprint 47704f5f9526.
import pytest


@pytest.mark.optest(spec="movement.yaml")
def test_movement(optest_case):
    optest_case.check()
