"""From the tables and factors of a study file to its conditions."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from operator import call
from pathlib import Path
from typing import Any

from phylosweep.analyses.analysis import Analysis, Context, settings_key
from phylosweep.methods.code import on_disk
from phylosweep.sources.complete import CompleteMatrix
from phylosweep.sources.dataset import Source
from phylosweep.sources.files import FileSettings
from phylosweep.sources.fitted_settings import LOCUS, FitFinder, FittedSettings
from phylosweep.sources.simulated import SimulatedSource
from phylosweep.sources.simulation_settings import SimulationSettings
from phylosweep.sources.subsample_settings import COMPLETE, Levels, SubsampleSettings
from phylosweep.study.definitions import Definer
from phylosweep.study.design import ANY, Condition
from phylosweep.study.factors import Changes, crossed, read_factors, require_few_conditions
from phylosweep.study.kinds import MATRICES, SOURCES, StudyFile, analysis_kind, source_kind
from phylosweep.study.validation import setting_names, validated
from phylosweep_core.errors import PhylosweepError, located
from phylosweep_store.location import Location

_NESTED = ("options", "blocks", "hlrt_variants", "matrix", "guides")
"""Tables of tables, of which a factor changes only the entries that it names."""


class Expansion:
    """Resolves each distinct table of settings once, however many conditions share it."""

    def __init__(
        self, file: StudyFile, folder: Path, alignments: Sequence[str], db: Location
    ) -> None:
        self._file, self._folder = file, folder
        self._tables = {"data": dict(file.data)} | {k: dict(v) for k, v in file.analyses.items()}
        self._classes: dict[str, Any] = {}
        if "data" in file.analyses:
            raise PhylosweepError('An analysis cannot be named "data". Rename it.')
        with located("[data]"):
            self._classes["data"] = source_kind(self._tables["data"], SOURCES)
        self._is_subsampled = self._classes["data"] is SubsampleSettings
        self._kinds = {name: table.get("kind", name) for name, table in file.analyses.items()}
        # An edit in the course of a run must not reach it.
        self._find, self._read = cache(on_disk), cache(call)
        self._define = Definer(folder, file.seed, self._find)
        for name in file.analyses:
            with located(f"[analyses.{name}]"):
                self._classes[name] = analysis_kind(name, self._tables[name])
        self._replacement = FileSettings(tuple(alignments)).resolve(Path()) if alignments else None
        self._resolved: dict[str, Any] = {}
        is_fitted = self._classes["data"] is FittedSettings and not alignments
        self._fits = FitFinder(file.name, folder, file.seed, db) if is_fitted else None

    def conditions(self) -> tuple[Condition, ...]:
        with located("[factors]"):
            sections = {
                name: [*dict.fromkeys([*setting_names(each), *_options(self._tables[name])])]
                for name, each in self._classes.items()
            }
            factors = read_factors(self._file.factors, sections)
            if self._replacement:
                factors = {
                    name: levels
                    for name, levels in factors.items()
                    if not all(
                        self._is_replaced(*each) for level in levels for each in level.changes
                    )
                }
            if self._is_subsampled and (taken := factors.keys() & COMPLETE.keys()):
                raise PhylosweepError(f'Subsampling has its own factor "{min(taken)}". Rename it.')
        with located("[data]"):
            if self._fits and (loci := self._fits.loci(self._tables["data"], factors)):
                factors[LOCUS] = loci
        with located("[factors]"):
            combinations = list(crossed(factors))
        groups = []
        for combination in combinations:
            groups.append(self._conditions(*combination))
            require_few_conditions(len(groups[-1]) * len(combinations))
        with located("[factors]"):
            _require_effects([levels for levels, _ in combinations], groups)
        return tuple(each for group in groups for each in group)

    def _is_replaced(self, section: str, setting: str) -> bool:
        return section == "data" and (setting == "matrix" or not self._is_subsampled)

    def _conditions(self, levels: dict[str, str], changes: Changes) -> list[Condition]:
        """Those of one combination of the study's own factors: one, unless it is subsampled."""
        where = f" where {_label(levels)}" if levels else ""
        tables = {name: dict(table) for name, table in self._tables.items()}
        for (section, setting), value in changes.items():
            if setting in _options(self._tables[section]):
                setting, value = "options", {setting: value}
            tables[section][setting] = (
                merged(tables[section].get(setting), value) if setting in _NESTED else value
            )
        if self._is_subsampled:
            return list(self._subsampled(levels, tables, where))
        with located(f"[data]{where}"):
            source = self._replacement or self._source(self._classes["data"], tables["data"])
        analyses = self._analyses(tables, source, "analyses", where)
        definition = self._definition(tables, source)
        return [Condition(_label(levels) or "all", levels, source, analyses, definition=definition)]

    def _definition(self, tables: Mapping[str, dict[str, Any]], source: Source) -> dict[str, Any]:
        data = tables["data"]
        if self._fits and isinstance(source, SimulatedSource):
            data = dict(source.table)  # The fit itself, so that a replay needs no other store.
        if self._replacement:
            data = data | {"matrix": {}} if self._is_subsampled else {}
        analyses = {name: tables[name] | {"kind": kind} for name, kind in self._kinds.items()}
        return self._define(data, source, analyses)

    def _subsampled(
        self, levels: dict[str, str], tables: Mapping[str, dict[str, Any]], where: str
    ) -> Iterator[Condition]:
        """The complete matrix under its guide analyses, and then every run under all analyses."""
        with located(f"[data]{where}"):
            settings = validated(SubsampleSettings, tables["data"])
        matrix = self._matrix(settings, where)
        analyses = self._analyses(tables, matrix, "analyses", where)
        with located(f"[data.guides]{where}"):
            guides = settings.guide_changes([n for n, a in analyses.items() if a.kind == "support"])
        changed = {name: table | guides.get(name, {}) for name, table in tables.items()}
        # The second stage finds their results by the keys of their own settings.
        own = self._analyses(changed, matrix, "data.guides", where, may_narrow=False)
        wanted = [each for name in guides for each in (own[name], *own[name].needs)]
        own = {name: each for name, each in own.items() if each in wanted}
        complete = _run_condition(levels, COMPLETE, matrix, own)
        yield (complete := replace(complete, definition=self._definition(changed, matrix)))
        definition = self._definition(tables, matrix)
        keys = {name: settings_key(own[name]) for name in guides}
        with located(f"[data]{where}"):
            for run, source in settings.runs(matrix, keys, self._file.seed):
                condition = _run_condition(levels, run, source, analyses, complete)
                yield replace(condition, definition=definition)

    def _matrix(self, settings: SubsampleSettings, where: str) -> CompleteMatrix:
        with located(f"[data.matrix]{where}"):
            table = dict(settings.matrix)
            source = self._replacement or self._source(source_kind(table, MATRICES), table)
        with located(f"[data]{where}"):
            return settings.complete(source, self._file.seed)

    def _analyses(
        self,
        tables: Mapping[str, dict[str, Any]],
        source: Source,
        section: str,
        where: str,
        may_narrow: bool = True,
    ) -> dict[str, Analysis]:
        analyses: dict[str, Analysis] = {}
        for name in self._file.analyses:
            with located(f"[{section}.{name}]{where}"):
                analyses[name] = self._analysis(name, tables[name], source, analyses, may_narrow)
        return analyses

    def _source(self, settings: Any, table: dict[str, Any]) -> Source:
        folder, key = self._folder, json.dumps(table, default=str)
        if key not in self._resolved and self._fits:
            self._resolved[key] = self._fits.source(table)
        elif key not in self._resolved:
            self._resolved[key] = (
                SimulatedSource(
                    table,
                    lambda t: validated(settings, t).resolve(folder, self._find, self._read),
                    self._file.seed,
                )
                if settings is SimulationSettings
                else validated(settings, table).resolve(folder)
            )
        source: Source = self._resolved[key]
        return source

    def _analysis(
        self,
        name: str,
        table: dict[str, Any],
        source: Source,
        earlier: Mapping[str, Analysis],
        may_narrow: bool,
    ) -> Analysis:
        traits = source.alphabet, source.is_simulated, source.n_blocks
        key = json.dumps(
            [name, table, traits, may_narrow, [*map(id, earlier.values())]], default=str
        )
        if key not in self._resolved:
            context = Context(
                self._folder, self._file.seed, *traits, dict(earlier), self._find, may_narrow
            )
            self._resolved[key] = validated(self._classes[name], table).resolve(context)
        analysis: Analysis = self._resolved[key]
        return analysis


def _label(levels: Mapping[str, str]) -> str:
    return ", ".join(f"{factor}={level}" for factor, level in sorted(levels.items()))


def _run_condition(
    levels: dict[str, str],
    run: Levels,
    source: Source,
    analyses: Mapping[str, Analysis],
    needs: Condition | None = None,
) -> Condition:
    bearing = {factor: level for factor, level in run.items() if level is not None}
    factors = levels | dict.fromkeys(run, ANY) | bearing
    return Condition(
        _label(levels | bearing), factors, source, analyses, needs, run.keys() - bearing
    )


def _require_effects(
    combinations: Sequence[Mapping[str, str]], groups: Sequence[Sequence[Condition]]
) -> None:
    """A factor that changes nothing would seem to show that its setting does not matter."""
    analyses = {a for group in groups for each in group for a in each.analyses.values()}
    keys = {a: (settings_key(a), *a.criterion_keys.values()) for a in analyses}
    effects = [
        tuple(
            (c.source.key, *c.source.files.values(), *(keys[a] for a in c.analyses.values()))
            for c in group
        )
        for group in groups
    ]
    for factor in combinations[0]:
        others = [tuple(level for name, level in c.items() if name != factor) for c in combinations]
        if len({*zip(others, effects, strict=True)}) == len({*others}) < len(groups):
            raise PhylosweepError(
                f'"{factor}" changes neither the data nor the analysis. Check that the model or '
                "tree has this setting, and that no value in braces overrides it."
            )


def _options(table: Mapping[str, Any]) -> Mapping[str, Any]:
    """The settings of the user's own functions, each of which can be a factor."""
    return options if isinstance(options := table.get("options"), dict) else {}


def merged(old: Any, new: Any) -> Any:
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return new
    return old | {name: merged(old.get(name), value) for name, value in new.items()}
