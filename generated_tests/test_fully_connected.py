# Written by `optest generate`. Do not edit.
# From 30 tests, with fingerprint 911d3c35283b.
import pytest


@pytest.mark.optest(spec="fully_connected.yaml")
def test_fully_connected(optest_case):
    optest_case.check()
