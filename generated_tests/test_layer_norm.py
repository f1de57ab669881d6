# Written by `optest generate`. Do not edit.
# From 19 tests, with fingerprint e940f023feb8.
import pytest


@pytest.mark.optest(spec="layer_norm.yaml")
def test_layer_norm(optest_case):
    optest_case.check()
