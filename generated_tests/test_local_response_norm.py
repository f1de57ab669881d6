# Written by `optest generate`. Do not edit.
# From 33 tests, with fingerprint 7e46fee0b769.
import pytest


@pytest.mark.optest(spec="local_response_norm.yaml")
def test_local_response_norm(optest_case):
    optest_case.check()
