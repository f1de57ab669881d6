# Written by `optest generate`. Do not edit.
# From 17 tests, with fingerprint 6bab65ce50dc.
import pytest


@pytest.mark.optest(spec="add.yaml")
def test_add(optest_case):
    optest_case.check()
