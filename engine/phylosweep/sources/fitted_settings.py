"""`[data]` with `source = "fitted"`, and the search of a store for the fit that it names."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from phylosweep.references import selection_in
from phylosweep.sources.fitted import FittedData
from phylosweep.sources.fitted_parts import fitted_table
from phylosweep.sources.simulated import SimulatedSource
from phylosweep.study.factors import Level
from phylosweep.study.validation import validated
from phylosweep_core.errors import PhylosweepError, located, quoted_list, suggestion
from phylosweep_core.models.composite import parse_composite
from phylosweep_store import reads
from phylosweep_store.database import open_reader
from phylosweep_store.location import Location, Place, locate
from phylosweep_store.origins import Origin, origins
from phylosweep_store.records import FitRecord

LOCUS = "locus"
"""The factor that a study gets if it names no one dataset."""

_OWN = ("sites", "gaps", "stream")

log = logging.getLogger("phylosweep")


@dataclass(frozen=True)
class FittedSettings:
    study: str
    store: str | None = None
    dataset: str | None = None
    condition: str | None = None
    analysis: str | None = None
    model: str | None = None
    sites: Any = None
    """A number or a distribution, which `FittedData` checks."""
    gaps: bool = True
    stream: str | None = None


class FitFinder:
    """For one study file. It reads each fit once, however many conditions simulate from it."""

    def __init__(self, name: str, folder: Path, seed: int, db: Location) -> None:
        """`name` is the study's own, and `db` the store that it is to run into."""
        self._name, self._folder, self._seed, self._db = name, folder, seed, db
        self._origins, self._table = cache(_origins), cache(_table)

    def loci(self, table: Mapping[str, Any], factors: Mapping[str, list[Level]]) -> list[Level]:
        """A level for each stored dataset, unless the file names one or varies it itself."""
        firsts = {
            setting: value
            for levels in factors.values()
            for level in reversed(levels)
            for (section, setting), value in level.changes.items()
            if section == "data"
        }
        settings = validated(FittedSettings, {**table, **firsts})
        if settings.dataset is not None:
            return []
        if LOCUS in factors:
            raise PhylosweepError(f'Fitted data have their own factor "{LOCUS}". Rename yours.')
        usable, reasons = [], []
        for name, found in self._by_dataset(settings).items():
            origin = _only(name, found)
            if reason := _obstacle(origin, settings.model):
                reasons.append(reason)
            else:
                usable.append(Level(name, {("data", "dataset"): name}))
        if not usable:
            raise PhylosweepError(reasons[0])
        for reason in reasons:
            log.warning("Left out: %s", reason)
        return usable

    def source(self, table: Mapping[str, Any]) -> SimulatedSource:
        settings = validated(FittedSettings, table)
        name, datasets = settings.dataset or "", self._by_dataset(settings)
        if name not in datasets:
            raise PhylosweepError(
                f'"{settings.study}" has no dataset "{name}". {suggestion(name, datasets)}'
            )
        origin = _only(name, datasets[name])
        if reason := _obstacle(origin, settings.model):
            raise PhylosweepError(reason)
        fixed = self._table(self._place(settings), origin, _model(origin, settings.model))
        return SimulatedSource(
            fixed | {name: table[name] for name in _OWN if name in table},
            lambda each: validated(FittedData, each).resolve(self._folder),
            self._seed,
        )

    def _place(self, settings: FittedSettings) -> Place:
        store = settings.store
        is_relative = store and ":" not in store and not store.startswith("~")
        return locate(self._folder / store if store and is_relative else store or self._db)

    def _by_dataset(self, settings: FittedSettings) -> dict[str, list[Origin]]:
        place = self._place(settings)
        if settings.study == self._name and place == locate(self._db):
            raise PhylosweepError(
                f'This study would replace "{self._name}", whose fits it needs. Give it a new name.'
            )
        return self._origins(place, settings.study, settings.condition, settings.analysis)


def _origins(
    place: Place, study: str, condition: str | None, analysis: str | None
) -> dict[str, list[Origin]]:
    with open_reader(place) as store:
        found = origins(store, study)
    if not found:
        raise PhylosweepError(f'"{study}" has no fits. Name a study that selects or fits models.')
    for setting, wanted in (("condition", condition), ("analysis", analysis)):
        names = dict.fromkeys(getattr(each, setting) for each in found)
        if wanted is not None and wanted not in names:
            raise PhylosweepError(
                f'"{study}" has no fits in the {setting} "{wanted}". {suggestion(wanted, names)}'
            )
        found = [each for each in found if wanted in (None, getattr(each, setting))]
    by_dataset: dict[str, list[Origin]] = {}
    for each in found:
        by_dataset.setdefault(each.dataset, []).append(each)
    return by_dataset


def _only(dataset: str, found: list[Origin]) -> Origin:
    for setting in ("condition", "analysis"):
        if len(names := dict.fromkeys(getattr(each, setting) for each in found)) > 1:
            raise PhylosweepError(
                f'"{dataset}" has fits in more than one {setting}. Set {setting} to one of '
                f"{quoted_list(names)}."
            )
    return found[0]


def _obstacle(origin: Origin, model: str | None) -> str | None:
    """Why this one dataset has nothing to simulate from, where the others may have."""
    if origin.failure:
        return f'"{origin.dataset}" could not be fitted: {origin.failure}'
    if (label := _criterion(origin, model)) and origin.choices[label] is None:
        return f'{label} chose no model for "{origin.dataset}". Name a model, or another criterion.'
    return None


def _criterion(origin: Origin, model: str | None) -> str | None:
    """Its label. By default it is BIC, if the analysis made any choices."""
    if (asked := selection_in(model or "selected:bic" * bool(origin.choices))) is None:
        return None
    labels = {each.removesuffix(":all"): each for each in origin.choices}
    if (label := labels.get(asked) or labels.get(asked.lower())) is None:
        advice = suggestion(asked, labels) if labels else "Leave model out."
        raise PhylosweepError(
            f'The analysis "{origin.analysis}" has no criterion "{asked}". {advice}'
        )
    return label


def _model(origin: Origin, model: str | None) -> str | None:
    return origin.choices[label] if (label := _criterion(origin, model)) else model


def _table(place: Place, origin: Origin, model: str | None) -> dict[str, Any]:
    from phylosweep.sweep.replaying import regenerated  # It loads studies, and so this module.

    with open_reader(place) as store, located(f'the stored dataset "{origin.dataset}"'):
        fit_set = reads.stored_fits(store, [origin.fit_key])[origin.fit_key].fit_set
        fit, alignment = _named(fit_set.fits, model), regenerated(store, origin.dataset_id)
    if not fit.converged:
        log.warning('The fit of %s to "%s" did not converge.', fit.model, origin.dataset)
    tables = dict(origin.definition["analyses"])
    # A model that an earlier analysis chose may use that one's matrices.
    matrices = dict.fromkeys(
        path for each in tables.values() for path in each.get("matrices") or ()
    )
    settings = tables[origin.analysis] | {"matrices": matrices}
    return fitted_table(fit, fit_set.topology, alignment, settings, origin.definition["files"])


def _named(fits: tuple[FitRecord, ...], model: str | None) -> FitRecord:
    """By its label, or by any spelling of its name."""
    by_name = {fit.model: fit for fit in fits}
    if model is None:
        if len(fits) > 1:
            raise PhylosweepError(
                f"It has several fits. Set model to one of {quoted_list(by_name)}."
            )
        return fits[0]
    try:
        return by_name.get(model) or by_name[parse_composite(model).name]
    except (KeyError, PhylosweepError):
        raise PhylosweepError(f'It has no fit of "{model}". {suggestion(model, by_name)}') from None
