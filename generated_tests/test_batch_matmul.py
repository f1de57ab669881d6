# Written by `optest generate`. Do not edit.
# From 19 tests, with fingerprint 9827f71129f5.
import pytest


@pytest.mark.optest(spec="batch_matmul.yaml")
def test_batch_matmul(optest_case):
    optest_case.check()
