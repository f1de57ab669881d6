# Written by `optest generate`. Do not edit.
# From 28 tests, with fingerprint 55f4c6b198f1.
import pytest


@pytest.mark.optest(spec="batch_norm.yaml")
def test_batch_norm(optest_case):
    optest_case.check()
