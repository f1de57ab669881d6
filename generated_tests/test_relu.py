# Written by `optest generate`. Do not edit.
# From 13 tests, with fingerprint 73e368a98735.
import pytest


@pytest.mark.optest(spec="relu.yaml")
def test_relu(optest_case):
    optest_case.check()
