# Written by `optest generate`. Do not edit.
# From 11 tests, with fingerprint 3ffb2652a815.
import pytest


@pytest.mark.optest(spec="sqrt.yaml")
def test_sqrt(optest_case):
    optest_case.check()
