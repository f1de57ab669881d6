# Written by `optest generate`. Do not edit.
# From 15 tests, with fingerprint d3baea77a7d3.
import pytest


@pytest.mark.optest(spec="offsets.yaml")
def test_offsets(optest_case):
    optest_case.check()
