# Written by `optest generate`. Do not edit.
# From 32 tests, with fingerprint 19c27ad85e40.
import pytest


@pytest.mark.optest(spec="instance_norm.yaml")
def test_instance_norm(optest_case):
    optest_case.check()
