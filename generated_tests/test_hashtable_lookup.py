# Written by `optest generate`. Do not edit.
# From 8 tests, with fingerprint 3bb4a964b51a.
import pytest


@pytest.mark.optest(spec="hashtable_lookup.yaml")
def test_hashtable_lookup(optest_case):
    optest_case.check()
