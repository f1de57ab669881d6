# Written by `optest generate`. Do not edit.
# From 34 tests, with fingerprint 720432af5330.
import pytest


@pytest.mark.optest(spec="local_response_norm.yaml")
def test_local_response_norm(optest_case):
    optest_case.check()
