# Written by `optest generate`. Do not edit.
# From 24 tests, with fingerprint c7cf36e9b1f2.
import pytest


@pytest.mark.optest(spec="pairs.yaml")
def test_pairs(optest_case):
    optest_case.check()
