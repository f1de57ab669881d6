"""The most accurate outputs possible. A failure here is a spec's or a bound's."""

import optest

run = optest.reference
