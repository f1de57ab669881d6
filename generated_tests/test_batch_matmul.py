# Written by `optest generate`. Do not edit.
# From 20 tests, with fingerprint 5214ca892002.
import pytest


@pytest.mark.optest(spec="batch_matmul.yaml")
def test_batch_matmul(optest_case):
    optest_case.check()
