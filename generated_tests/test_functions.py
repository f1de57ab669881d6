# Written by `optest generate`. Do not edit.
# From 28 tests, with fingerprint c0f66677e7c3.
import pytest


@pytest.mark.optest(spec="functions.yaml")
def test_functions(optest_case):
    optest_case.check()
