"""The settings of an `adequacy` analysis, as a study file or a command gives them."""

from dataclasses import dataclass

from phylosweep.analyses.adequacy import AdequacyAnalysis
from phylosweep.analyses.analysis import Context
from phylosweep.analyses.model_choice import model_choice
from phylosweep.analyses.topology import Topology
from phylosweep_core.errors import PhylosweepError

LEAST_SAMPLES, MOST_SAMPLES = 39, 100_000
"""With fewer, a two-sided test could never reject."""


@dataclass(frozen=True)
class AdequacySettings:
    model: str = "selected:bic"
    tree: str | None = None
    matrices: tuple[str, ...] = ()
    samples: int = 199

    def resolve(self, context: Context) -> AdequacyAnalysis:
        """Check all that can be checked without the data."""
        if self.samples not in range(LEAST_SAMPLES, MOST_SAMPLES + 1):
            raise PhylosweepError(
                f"samples cannot be {self.samples}. Give {LEAST_SAMPLES} to {MOST_SAMPLES:,}."
            )
        choice = model_choice(self.model, self.matrices, context)
        topology = None
        if self.tree or not choice.needs:
            topology = Topology.of(self.tree or "bionj", False, context)
        return AdequacyAnalysis(choice, topology, int(self.samples), context.seed)
