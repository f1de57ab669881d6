# Written by `optest generate`. Do not edit.
# From 32 tests, with fingerprint 2e8a61f74f9d.
import pytest


@pytest.mark.optest(spec="local_response_norm.yaml")
def test_local_response_norm(optest_case):
    optest_case.check()
