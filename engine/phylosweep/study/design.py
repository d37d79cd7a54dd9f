"""A study after checking: its conditions, each with a source of data and its analyses."""

import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from phylosweep.analyses.analysis import Analysis
from phylosweep.keys import content_key, plain
from phylosweep.sources.dataset import Source
from phylosweep.study.targets import Target
from phylosweep_core.errors import PhylosweepError, suggestion
from phylosweep_store.plans import AnalysisPlan, ConditionPlan, StudyPlan

Filters = Mapping[str, Collection[str]]
"""The levels to keep of each factor."""

ANY = "any"
TIME_LIMIT = 24 * 60.0


def require_name(study: str) -> None:
    if not study.strip():
        raise PhylosweepError("The study's name is blank. Give it one.")
    if "@" in study:
        raise PhylosweepError('"@" is kept for the names of archives and pilots. Rename it.')


def level_label(value: object) -> str:
    """How a factor's value is written in results and filters."""
    if isinstance(value, list | tuple):
        return ",".join(map(level_label, value))
    return value if isinstance(value, str) else json.dumps(value, default=plain)


@dataclass(frozen=True, eq=False)
class Condition:
    label: str
    factors: Mapping[str, str]
    source: Source
    analyses: Mapping[str, Analysis]
    needs: "Condition | None" = None
    """The condition, of one dataset, whose results its source must be given."""
    unaffected_by: Collection[str] = ()
    """The factors whose level is `ANY`, since it would be the same at each of their levels."""
    definition: Mapping[str, Any] = field(default_factory=dict)
    """Its settings as they were given, which the store keeps for a replay."""


@dataclass(frozen=True, kw_only=True)
class Study:
    name: str
    description: str = ""
    seed: int | None = None
    replicates: int = 1
    target: Target | None = None
    """Then `replicates` is only the most that a pilot could ask for."""
    time_limit: float = TIME_LIMIT
    """Minutes, for each task."""
    definition: str = ""
    """The text of the study file."""
    conditions: tuple[Condition, ...]

    def n_datasets(self, condition: Condition) -> int:
        return condition.source.n_datasets(self.replicates)

    def matching(self, only: Filters) -> tuple[Condition, ...]:
        """The conditions in which each of these factors has one of the given levels.

        With them come those that the factor does not affect, and any that they need.
        """
        factors = self.conditions[0].factors
        for factor, wanted in only.items():
            if factor not in factors:
                hint = suggestion(factor, factors) if factors else "It has no factors."
                raise PhylosweepError(f'The study has no factor "{factor}". {hint}')
            levels = dict.fromkeys(each.factors[factor] for each in self.conditions)
            for level in wanted:
                if level not in levels:
                    raise PhylosweepError(
                        f'The factor "{factor}" has no level "{level}". {suggestion(level, levels)}'
                    )
        chosen = {
            each
            for each in self.conditions
            if all(each.factors[f] in only[f] or f in each.unaffected_by for f in only)
        }
        chosen |= {each.needs for each in chosen if each.needs}
        return tuple(each for each in self.conditions if each in chosen)

    def analysis_plan(self, condition: Condition, name: str) -> AnalysisPlan:
        if (condition.label, name) not in self._plans:
            self._plans[condition.label, name] = self._planned(condition, name)
        return self._plans[condition.label, name]

    @cached_property
    def _plans(self) -> dict[tuple[str, str], AnalysisPlan]:
        return {}

    def _planned(self, condition: Condition, name: str) -> AnalysisPlan:
        analysis = condition.analyses[name]
        return AnalysisPlan(
            name=name,
            kind=analysis.kind,
            key=content_key(condition.source.key, analysis.kind, analysis.settings),
            settings=analysis.settings,
            n_tasks=self.n_datasets(condition),
            criteria=analysis.criterion_keys,
            files=condition.source.files,
            definition=condition.definition,
        )

    def plan(self) -> StudyPlan:
        """The study as the store knows it."""
        conditions = tuple(
            ConditionPlan(
                label=each.label,
                factors=each.factors,
                analyses=tuple(self.analysis_plan(each, name) for name in each.analyses),
            )
            for each in self.conditions
        )
        return StudyPlan(
            name=self.name,
            description=self.description,
            seed=self.seed,
            definition=self.definition,
            conditions=conditions,
        )
