# Written by `optest generate`. Do not edit.
# From 5 tests, with fingerprint f5e61077a9a6.
import pytest


@pytest.mark.optest(spec="gather_rows.yaml")
def test_gather_rows(optest_case):
    optest_case.check()
