# Written by `optest generate`. Do not edit.
# From 18 tests, with fingerprint 175d781189eb.
import pytest


@pytest.mark.optest(spec="add.yaml")
def test_add(optest_case):
    optest_case.check()
