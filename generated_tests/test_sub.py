# Written by `optest generate`. Do not edit.
# From 17 tests, with fingerprint c7c9bb52708f.
import pytest


@pytest.mark.optest(spec="sub.yaml")
def test_sub(optest_case):
    optest_case.check()
