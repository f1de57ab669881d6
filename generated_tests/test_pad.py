# Written by `optest generate`. Do not edit.
# From 10 tests, with fingerprint 9797073d636d.
import pytest


@pytest.mark.optest(spec="pad.yaml")
def test_pad(optest_case):
    optest_case.check()
