# Written by `optest generate`. Do not edit.
# From 37 tests, with fingerprint a234582e44e3.
import pytest


@pytest.mark.optest(spec="mean.yaml")
def test_mean(optest_case):
    optest_case.check()
