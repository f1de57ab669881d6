# Written by `optest generate`. Do not edit.
# From 7 tests, with fingerprint b1a8296fc6af.
import pytest


@pytest.mark.optest(spec="ceil_mode_pooling.yaml")
def test_ceil_mode_pooling(optest_case):
    optest_case.check()
