# Written by `optest generate`. Do not edit.
# From 34 tests, with fingerprint 2182f2b1e509.
import pytest


@pytest.mark.optest(spec="conv_2d.yaml")
def test_conv_2d(optest_case):
    optest_case.check()
