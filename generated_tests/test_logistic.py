# Written by `optest generate`. Do not edit.
# From 14 tests, with fingerprint 086b56cb08cf.
import pytest


@pytest.mark.optest(spec="logistic.yaml")
def test_logistic(optest_case):
    optest_case.check()
