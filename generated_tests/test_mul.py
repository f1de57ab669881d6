# Written by `optest generate`. Do not edit.
# From 17 tests, with fingerprint 466f5673b219.
import pytest


@pytest.mark.optest(spec="mul.yaml")
def test_mul(optest_case):
    optest_case.check()
