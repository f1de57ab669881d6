# Written by `optest generate`. Do not edit.
# From 7 tests, with fingerprint f0c9591bc158.
import pytest


@pytest.mark.optest(spec="reshape.yaml")
def test_reshape(optest_case):
    optest_case.check()
