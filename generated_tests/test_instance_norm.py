# Written by `optest generate`. Do not edit.
# From 34 tests, with fingerprint caacb6bb3d89.
import pytest


@pytest.mark.optest(spec="instance_norm.yaml")
def test_instance_norm(optest_case):
    optest_case.check()
