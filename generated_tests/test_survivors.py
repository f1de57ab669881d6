# Written by `optest generate`. Do not edit.
# From 57 tests, with fingerprint 101af0348a46.
import pytest


@pytest.mark.optest(spec="survivors.yaml")
def test_survivors(optest_case):
    optest_case.check()
