# Written by `optest generate`. Do not edit.
# From 36 tests, with fingerprint d75278eeabad.
import pytest


@pytest.mark.optest(spec="mean.yaml")
def test_mean(optest_case):
    optest_case.check()
