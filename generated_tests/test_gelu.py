# Written by `optest generate`. Do not edit.
# From 14 tests, with fingerprint 8827297c570e.
import pytest


@pytest.mark.optest(spec="gelu.yaml")
def test_gelu(optest_case):
    optest_case.check()
