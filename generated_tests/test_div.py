# Written by `optest generate`. Do not edit.
# From 14 tests, with fingerprint 42cbf0ce98af.
import pytest


@pytest.mark.optest(spec="div.yaml")
def test_div(optest_case):
    optest_case.check()
