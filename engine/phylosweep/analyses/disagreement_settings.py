"""The settings of a `disagreement` analysis, as a study file or a command gives them."""

from dataclasses import dataclass

from phylosweep.analyses.analysis import Context
from phylosweep.analyses.disagreement import DisagreementAnalysis
from phylosweep.analyses.disagreement_trees import Judge, Method
from phylosweep.analyses.select import SelectAnalysis
from phylosweep.analyses.topology import Topology
from phylosweep_core.errors import PhylosweepError, suggestion

_REPLICATES = {"alrt": 10_000, "ml-bootstrap": 100}
_FEWEST, _MOST = 10, 100_000


@dataclass(frozen=True)
class DisagreementSettings:
    select: str | None = None
    """The name of an earlier `select` analysis; needed only if there are several."""
    criteria: tuple[str, ...] | None = None
    support: Method = "alrt"
    replicates: int | None = None
    threshold: float = 0.8

    def resolve(self, context: Context) -> DisagreementAnalysis:
        """Check all that can be checked without the data."""
        replicates = _REPLICATES[self.support] if self.replicates is None else self.replicates
        if replicates not in range(_FEWEST, _MOST + 1):
            raise PhylosweepError(
                f"replicates cannot be {replicates}. Give {_FEWEST} to {_MOST:,}."
            )
        if not 0.5 <= self.threshold <= 1:
            raise PhylosweepError(
                f"threshold cannot be {self.threshold:g}. Give 0.5 to 1, such as 0.8."
            )
        select = self._select(context)
        judge = Judge(Topology.of("ml", False, context), self.support, int(replicates))
        return DisagreementAnalysis(select, self._criteria(select), judge, float(self.threshold))

    def _select(self, context: Context) -> SelectAnalysis:
        earlier = {n: a for n, a in context.earlier.items() if isinstance(a, SelectAnalysis)}
        if not earlier:
            raise PhylosweepError("It compares the choices of a select analysis. Put one above it.")
        name = next(iter(earlier)) if self.select is None and len(earlier) == 1 else self.select
        if name is None or name not in earlier:
            raise PhylosweepError(
                f"select must name a select analysis above it. {suggestion(name or '', earlier)}"
            )
        return earlier[name]

    def _criteria(self, select: SelectAnalysis) -> dict[str, str]:
        known, keys = select.criterion_keys, {}
        for given in known if self.criteria is None else self.criteria:
            label = given if given in known else given.lower()
            if label not in known:
                raise PhylosweepError(
                    f'The select analysis has no criterion "{given}". {suggestion(label, known)}'
                )
            keys[label] = known[label]
        if len(keys) < 2:
            raise PhylosweepError("It takes two criteria to disagree. Name more, such as aic, bic.")
        return keys
