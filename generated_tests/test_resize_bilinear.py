# Written by `optest generate`. Do not edit.
# From 17 tests, with fingerprint 05575ae8398e.
import pytest


@pytest.mark.optest(spec="resize_bilinear.yaml")
def test_resize_bilinear(optest_case):
    optest_case.check()
