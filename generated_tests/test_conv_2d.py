# Written by `optest generate`. Do not edit.
# From 36 tests, with fingerprint ea240c7a6a48.
import pytest


@pytest.mark.optest(spec="conv_2d.yaml")
def test_conv_2d(optest_case):
    optest_case.check()
