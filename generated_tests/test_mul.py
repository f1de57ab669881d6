# Written by `optest generate`. Do not edit.
# From 19 tests, with fingerprint 8090a214d26f.
import pytest


@pytest.mark.optest(spec="mul.yaml")
def test_mul(optest_case):
    optest_case.check()
