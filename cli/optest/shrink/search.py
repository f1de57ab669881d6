"""Takes every simplification that still fails, until none does or time is up."""

import itertools
import time
from collections.abc import Callable, Iterator

from optest.shrink import features, shapes, values
from optest.shrink.specimen import Specimen

_Step = Callable[[Specimen], Iterator[Specimen | None]]

_STRUCTURE: tuple[_Step, ...] = (
    features.with_fewer_inputs,
    shapes.shorter,
    features.with_plainer_attributes,
    shapes.of_lower_rank,
    features.with_plainer_quantisation,
)


def shrink(specimen: Specimen, fails: Callable[[Specimen], bool], deadline: float) -> Specimen:
    """`fails` sees only admissible specimens. `deadline` is by `time.monotonic`."""

    def exhaust(step: _Step, current: Specimen, *, resume: bool) -> Specimen:
        start = 0
        while True:
            for position, candidate in itertools.islice(enumerate(step(current)), start, None):
                if time.monotonic() > deadline:
                    return current
                if candidate and candidate.is_admissible() and fails(candidate):
                    current, start = candidate, position + 1 if resume else 0
                    break
            else:
                return current

    while time.monotonic() < deadline:
        before = specimen
        for step in _STRUCTURE:
            specimen = exhaust(step, specimen, resume=False)
        # Plain values hide faults in smaller shapes, so they wait until the shape has settled.
        if specimen is before:
            specimen = exhaust(values.with_plainer_values, specimen, resume=True)
        if specimen is before:
            break
    return specimen
