# Written by `optest generate`. Do not edit.
# From 13 tests, with fingerprint 2a43ac84f6bf.
import pytest


@pytest.mark.optest(spec="relu1.yaml")
def test_relu1(optest_case):
    optest_case.check()
