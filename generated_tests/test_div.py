# Written by `optest generate`. Do not edit.
# From 15 tests, with fingerprint 2d4502790cdd.
import pytest


@pytest.mark.optest(spec="div.yaml")
def test_div(optest_case):
    optest_case.check()
