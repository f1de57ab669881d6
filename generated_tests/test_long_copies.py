# Written by `optest generate`. Do not edit.
# From 15 tests, with fingerprint 2fb7d685e6b4.
import pytest


@pytest.mark.optest(spec="long_copies.yaml")
def test_long_copies(optest_case):
    optest_case.check()
