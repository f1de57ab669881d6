# Written by `optest generate`. Do not edit.
# From 33 tests, with fingerprint dfea6dc56dfc.
import pytest


@pytest.mark.optest(spec="instance_norm.yaml")
def test_instance_norm(optest_case):
    optest_case.check()
