# Written by `optest generate`. Do not edit.
# From 10 tests, with fingerprint 72be95a6db0c.
import pytest


@pytest.mark.optest(spec="transpose.yaml")
def test_transpose(optest_case):
    optest_case.check()
