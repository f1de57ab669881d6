"""The cases that a worker has run, any of which may have left state behind."""

from collections import deque

from optest.spec.plan import Plan

_MOST_PLANS = 2048
# These keep their values in memory, or a file open.
_MOST_WITH_VALUES = 16


class History:
    """The latest cases, and the first of each kernel, which sets whatever is set only once."""

    def __init__(self) -> None:
        self._plans: dict[str, Plan] = {}
        self._kernels: set[tuple[str, str]] = set()
        self._filled: deque[str] = deque()
        self._with_values: deque[str] = deque()

    def add(self, plan: Plan) -> None:
        if plan.id in self._plans:
            return
        self._plans[plan.id] = plan
        kernel = plan.op.name, plan.lead.dtype
        if kernel not in self._kernels and not plan.rejected:
            self._kernels.add(kernel)
            return
        has_values = any(source.values is not None for source in plan.inputs.values())
        queue = self._with_values if has_values else self._filled
        queue.append(plan.id)
        if len(queue) > (_MOST_WITH_VALUES if has_values else _MOST_PLANS):
            del self._plans[queue.popleft()]

    def before(self, plan: Plan) -> list[Plan]:
        """In the order in which they ran."""
        return [other for other in self._plans.values() if other.id != plan.id]
