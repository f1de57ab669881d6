# Written by `optest generate`. Do not edit.
# From 34 tests, with fingerprint d18a7c7592aa.
import pytest


@pytest.mark.optest(spec="depthwise_conv_2d.yaml")
def test_depthwise_conv_2d(optest_case):
    optest_case.check()
