# Written by `optest generate`. Do not edit.
# From 14 tests, with fingerprint dd109f7df3fb.
import pytest


@pytest.mark.optest(spec="rnn.yaml")
def test_rnn(optest_case):
    optest_case.check()
