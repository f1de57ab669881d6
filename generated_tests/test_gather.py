# Written by `optest generate`. Do not edit.
# From 9 tests, with fingerprint 2eb4c4df1182.
import pytest


@pytest.mark.optest(spec="gather.yaml")
def test_gather(optest_case):
    optest_case.check()
