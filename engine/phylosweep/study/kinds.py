"""What a study file may hold: its top level, and the kinds of sources and analyses."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any

from annotated_types import Ge, Gt, Interval, MinLen

from phylosweep.analyses.adequacy_settings import AdequacySettings
from phylosweep.analyses.compare_settings import CompareSettings, FitSettings
from phylosweep.analyses.disagreement_settings import DisagreementSettings
from phylosweep.analyses.select_settings import SelectSettings
from phylosweep.analyses.support_settings import SupportSettings
from phylosweep.sources.files import FileSettings
from phylosweep.sources.fitted_settings import FittedSettings
from phylosweep.sources.simulation_settings import SimulationSettings
from phylosweep.sources.subsample_settings import SubsampleSettings
from phylosweep.study.design import TIME_LIMIT
from phylosweep.study.targets import MAX_REPLICATES, Target
from phylosweep_core.errors import PhylosweepError, suggestion

MATRICES = {"simulated": SimulationSettings, "files": FileSettings}
SOURCES = {**MATRICES, "subsamples": SubsampleSettings, "fitted": FittedSettings}
ANALYSES = {
    "select": SelectSettings,
    "fit": FitSettings,
    "compare": CompareSettings,
    "support": SupportSettings,
    "adequacy": AdequacySettings,
    "disagreement": DisagreementSettings,
}


@dataclass(frozen=True)
class StudyFile:
    name: Annotated[str, MinLen(1)]
    data: dict[str, Any]
    analyses: Annotated[dict[str, dict[str, Any]], MinLen(1)]
    description: str = ""
    seed: Annotated[int, Ge(0)] = 1
    replicates: Annotated[int, Interval(ge=1, le=MAX_REPLICATES)] | Target = 1
    time_limit: Annotated[float, Gt(0)] = TIME_LIMIT
    factors: dict[str, Any] = field(default_factory=dict)


def analysis_kind(name: str, table: dict[str, Any]) -> type:
    """Takes `kind` out of the table."""
    return _kind(table.pop("kind", name), ANALYSES)


def source_kind(table: dict[str, Any], kinds: Mapping[str, type]) -> type:
    """Takes `source` out of the table."""
    return _kind(table.pop("source", "files" if "files" in table else "simulated"), kinds)


def _kind(name: object, kinds: Mapping[str, type]) -> type:
    if not isinstance(name, str) or name not in kinds:
        key = "kind" if kinds is ANALYSES else "source"
        raise PhylosweepError(
            f'"{name}" is not a known {key}. {suggestion(str(name), kinds)} '
            f'Name it with {key} = "...".'
        )
    return kinds[name]
