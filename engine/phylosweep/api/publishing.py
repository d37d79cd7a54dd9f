"""`report` and `charts`: the dashboard's figures and tables, away from the dashboard."""

import os
from collections.abc import Mapping
from pathlib import Path

from phylosweep.api.levels import as_levels
from phylosweep.formats.saving import filling, replacing, require_new_folder, require_writable
from phylosweep.serving.supplies import ENGINE
from phylosweep.study.design import level_label
from phylosweep_core.errors import PhylosweepError
from phylosweep_dashboard.kinds import question
from phylosweep_dashboard.report import methods
from phylosweep_dashboard.report.contents import Walk, require_offered
from phylosweep_dashboard.report.notebook import Charts
from phylosweep_dashboard.report.writing import PAGE, Chapter, Writer
from phylosweep_dashboard.supplied import supply
from phylosweep_store.database import open_reader
from phylosweep_store.location import Location, store_files
from phylosweep_store.queries import outline, progress
from phylosweep_store.queries.frames import Remembering
from phylosweep_store.queries.scope import require, require_study


def report(
    study: str | None = None,
    *,
    output: str | os.PathLike[str] = "report",
    db: Location = None,
    only: Mapping[str, object] | None = None,
    choices: Mapping[str, object] | None = None,
) -> Path:
    """Write the report of a study, or of all but the archives, and return the path of its page.

    `output` is a new folder, for the page with its figures, tables and methods as files; or a name
    that ends in .html, for the page alone. `choices` answers the pages' pickers, as in `charts`.
    """
    output = Path(output)
    is_page_alone = output.suffix.lower() in (".html", ".htm")
    if only and study is None:
        raise PhylosweepError("Factors belong to a study, so name the study too.")
    if is_page_alone:
        require_writable([output], store_files(db))
    else:
        require_new_folder(output)
    chapters = _chapters(_opened(db), study, as_levels(only), _as_text(choices or {}))
    if is_page_alone:
        with replacing(output) as stream:
            stream.write(Writer(None).page(chapters).encode())
        return output
    with filling(output) as save:
        save(PAGE, Writer(save).page(chapters).encode())
    return output / PAGE


def charts(
    study: str,
    *,
    db: Location = None,
    only: Mapping[str, object] | None = None,
    analysis: str | None = None,
    **choices: object,
) -> Charts:
    """The study's Altair charts by name, with its `tables` and the `choices` that it takes.

    Where a page has several analyses, each name ends in its own, unless `analysis` picks one.
    """
    store, answers = _opened(db), _as_text(choices)
    require_study(store, study)
    if analysis is not None:
        known = outline.analyses(store)
        require("analysis", analysis, list(known["analysis"][known["study"] == study]))
    walk = Walk(store, study, as_levels(only), answers)
    passages = walk.passages(variants=False, analysis=analysis)
    require_offered(answers, walk.offered)
    return Charts([block for each in passages for block in each.blocks], walk.offered)


def _opened(db: Location) -> Remembering:
    supply(ENGINE)
    return Remembering.of(open_reader(db))


def _as_text(choices: Mapping[str, object]) -> dict[str, str]:
    return {key: level_label(option) for key, option in choices.items()}


def _chapters(
    store: Remembering, study: str | None, filters: dict[str, list[str]], choices: dict[str, str]
) -> list[Chapter]:
    studies = progress.studies(store, study)
    if study is None:
        studies = studies[~studies["archived"]]
    if studies.empty:
        raise PhylosweepError("The store has no studies yet. For examples, run: phylosweep demo")
    chapters, offered = [], []
    for name in studies["study"]:
        counts = progress.task_counts(store, name, filters)
        if filters and not counts["planned"]:
            raise PhylosweepError("No condition has all of these levels. Remove a filter.")
        walk = Walk(store, name, filters, choices)
        passages = walk.passages(variants=True)
        offered += walk.offered
        described = methods.describe(store, name, filters)
        chapters.append(Chapter(name, question(store, name), filters, counts, described, passages))
    require_offered(choices, offered)
    return chapters
