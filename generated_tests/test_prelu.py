# Written by `optest generate`. Do not edit.
# From 14 tests, with fingerprint ff7b085c31a7.
import pytest


@pytest.mark.optest(spec="prelu.yaml")
def test_prelu(optest_case):
    optest_case.check()
