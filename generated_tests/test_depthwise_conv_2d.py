# Written by `optest generate`. Do not edit.
# From 36 tests, with fingerprint 348ed9bde036.
import pytest


@pytest.mark.optest(spec="depthwise_conv_2d.yaml")
def test_depthwise_conv_2d(optest_case):
    optest_case.check()
