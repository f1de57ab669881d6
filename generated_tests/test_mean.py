# Written by `optest generate`. Do not edit.
# From 38 tests, with fingerprint 85f802564176.
import pytest


@pytest.mark.optest(spec="mean.yaml")
def test_mean(optest_case):
    optest_case.check()
