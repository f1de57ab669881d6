"""The calls that make up one case, for a kernel with a prepare step or without.

A prepared kernel is judged on its first run, and on a run that follows one on other data. The
second shows what it has remembered of an input, and what it has done to its own state.
"""

from enum import Enum

import numpy as np
from msgspec import Struct, structs

from optest.backends.worker.reply import Status
from optest.model.case import Case, Tensor
from optest.model.types import ALL_FLOATS, ALL_QUANTISED
from optest.ops.registry import operator_named


class Role(Enum):
    """Each with the words that say of a failure when it came."""

    PREPARE = " in the prepare step"
    RUN = ""
    DECOY = " when run on the same data in another order"
    LATER_RUN = " on a later run after one prepare step"

    @property
    def is_judged(self) -> bool:
        return self in (Role.RUN, Role.LATER_RUN)

    def excuses(self, status: Status) -> bool:
        """No spec asked for a decoy's data, so a kernel may refuse it."""
        return self is Role.DECOY and status in (Status.REJECTED, Status.UNSUPPORTED)


class Step(Struct, frozen=True):
    role: Role
    case: Case
    # Which guard page a native kernel's buffers touch.
    against_end: bool


def kind_of(case: Case) -> tuple[str, str]:
    """The operator and type of the family that it goes to."""
    return case.op, operator_named(case.op).lead_input(case.inputs).dtype


def steps_of(case: Case, prepares: bool, *, reverse: bool = False) -> list[Step]:
    """A judged run's buffers are never where the call before it had them."""
    if prepares:
        first = [Step(Role.PREPARE, case, False), Step(Role.RUN, case, True)]
        second = [Step(Role.PREPARE, case, True), Step(Role.DECOY, decoy_of(case), True)]
        second.append(Step(Role.LATER_RUN, case, False))
    else:
        first, second = [Step(Role.RUN, case, True)], [Step(Role.RUN, case, False)]
    return second + first if reverse else first + second


def resumed(case: Case, prepares: bool) -> list[Step]:
    """These start where `steps_of` ends, so a cache that goes by an input's address is stale."""
    if not prepares:
        return steps_of(case, prepares)
    return [Step(Role.LATER_RUN, case, False), Step(Role.LATER_RUN, case, True)]


def once(case: Case, prepares: bool) -> list[Step]:
    """For a measurement or a trace. Buffers start on a page, and scratch is not poisoned."""
    roles = (Role.PREPARE, Role.RUN) if prepares else (Role.RUN,)
    return [Step(role, case, False) for role in roles]


def decoy_of(case: Case) -> Case:
    """Other data that is as valid: each input that may change, with its rows moved along by one.

    Plain integers beside the lead are indices or lengths, which may be valid only where they are.
    """
    lead = operator_named(case.op).lead_input(case.inputs)

    def may_change(tensor: Tensor) -> bool:
        is_real = tensor.dtype in ALL_FLOATS or tensor.dtype in ALL_QUANTISED
        return not tensor.constant and (is_real or tensor is lead)

    inputs = {name: _rolled(x) if may_change(x) else x for name, x in case.inputs.items()}
    return structs.replace(case, inputs=inputs)


def _rolled(tensor: Tensor) -> Tensor:
    for axis, length in enumerate(tensor.data.shape):
        if length > 1:
            return structs.replace(tensor, data=tensor.data.take(np.arange(-1, length - 1), axis))
    return tensor
