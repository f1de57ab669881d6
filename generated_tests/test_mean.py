# Written by `optest generate`. Do not edit.
# From 35 tests, with fingerprint c62ccdc29133.
import pytest


@pytest.mark.optest(spec="mean.yaml")
def test_mean(optest_case):
    optest_case.check()
