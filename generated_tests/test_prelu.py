# Written by `optest generate`. Do not edit.
# From 15 tests, with fingerprint 03947cd17ef7.
import pytest


@pytest.mark.optest(spec="prelu.yaml")
def test_prelu(optest_case):
    optest_case.check()
