# Written by `optest generate`. Do not edit.
# From 16 tests, with fingerprint eeb416bce0a5.
import pytest


@pytest.mark.optest(spec="rms_norm.yaml")
def test_rms_norm(optest_case):
    optest_case.check()
