"""A run whose deduction is PyReason's."""

from collections.abc import Sequence
from typing import Any

from abduce import pyreason_engine
from abduce.fusion.fused import Fused
from abduce.fusion.reasoning import Deduction
from abduce.fusion.run import Run, Share
from abduce.support.bundles import bundle


@bundle
class PyReasonRun(Run):
    """PyReason gives the solver its predictions and errors, then reruns the chosen hypothesis."""

    def deduce(
        self,
        epsilon: Share | Sequence[Share] | None = None,
        tie_break: bool = True,
        time_limit: float | None = None,
    ) -> Deduction:
        stated = super().deduce(epsilon, tie_break, time_limit)
        if stated not in self._deductions:
            self._deductions[stated] = pyreason_engine.deduce(stated)
        return self._deductions[stated]

    def fuse(self, **settings: Any) -> Fused:
        fused = super().fuse(**settings)
        pyreason_engine.confirm(fused.reasoning.atoms)
        return fused
