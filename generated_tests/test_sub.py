# Written by `optest generate`. Do not edit.
# From 17 tests, with fingerprint 35b5045de0e3.
import pytest


@pytest.mark.optest(spec="sub.yaml")
def test_sub(optest_case):
    optest_case.check()
