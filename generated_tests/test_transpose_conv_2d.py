# Written by `optest generate`. Do not edit.
# From 5 tests, with fingerprint 826a9c068131.
import pytest


@pytest.mark.optest(spec="transpose_conv_2d.yaml")
def test_transpose_conv_2d(optest_case):
    optest_case.check()
