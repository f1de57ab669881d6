# Written by `optest generate`. Do not edit.
# From 13 tests, with fingerprint cf786279e5e3.
import pytest


@pytest.mark.optest(spec="reduce_max.yaml")
def test_reduce_max(optest_case):
    optest_case.check()
