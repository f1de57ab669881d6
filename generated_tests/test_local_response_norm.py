# Written by `optest generate`. Do not edit.
# From 32 tests, with fingerprint 5334f8bf6889.
import pytest


@pytest.mark.optest(spec="local_response_norm.yaml")
def test_local_response_norm(optest_case):
    optest_case.check()
