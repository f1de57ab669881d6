# Written by `optest generate`. Do not edit.
# From 17 tests, with fingerprint d55d0b0d8a64.
import pytest


@pytest.mark.optest(spec="add.yaml")
def test_add(optest_case):
    optest_case.check()
