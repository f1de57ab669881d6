# Written by `optest generate`. Do not edit.
# From 17 tests, with fingerprint d552f4381ccf.
import pytest


@pytest.mark.optest(spec="mul.yaml")
def test_mul(optest_case):
    optest_case.check()
