# Written by `optest generate`. Do not edit.
# From 31 tests, with fingerprint 22a84084fb0d.
import pytest


@pytest.mark.optest(spec="fully_connected.yaml")
def test_fully_connected(optest_case):
    optest_case.check()
