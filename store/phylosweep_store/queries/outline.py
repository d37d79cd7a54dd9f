"""What a store and its studies hold, in outline."""

import pandas as pd

from phylosweep_store.database import Store
from phylosweep_store.queries.frames import lookup


def study_list(store: Store) -> pd.DataFrame:
    """`study`, `description` and `archived`, the one that ran last first."""
    query = """
        SELECT name AS study, description, archived FROM studies s
        ORDER BY (SELECT coalesce(max(id), 0) FROM runs WHERE study_id = s.id) DESC, name
    """
    return lookup(store, query).astype({"archived": bool})


def analyses(store: Store) -> pd.DataFrame:
    """`study`, `analysis` and `kind`: exhaustive before heuristic, and `compare` before `fit`."""
    query = """
        SELECT s.name AS study, a.name AS analysis, a.kind
        FROM studies s
        JOIN conditions c ON c.study_id = s.id
        JOIN analyses a ON a.condition_id = c.id
        GROUP BY s.name, a.name, a.kind
        ORDER BY s.name, count(a.heuristic) > 0, a.kind, min(a.id)
    """
    return lookup(store, query)


def criteria(store: Store, study: str) -> pd.DataFrame:
    """`analysis` and `criterion` (without a scope) in the study's order."""
    query = """
        SELECT a.name AS analysis, coalesce(k.name, k.label) AS criterion
        FROM studies s
        JOIN conditions c ON c.study_id = s.id
        JOIN analyses a ON a.condition_id = c.id
        JOIN criteria k ON k.analysis_id = a.id
        WHERE s.name = :study
        GROUP BY a.name, coalesce(k.name, k.label)
        ORDER BY min(min(a.id)) OVER (PARTITION BY a.name), min(k.position)
    """
    return lookup(store, query, {"study": study})


def models(store: Store, study: str) -> pd.DataFrame:
    """`analysis`, `model` and `family` of the fits that are not chained, in the study's order."""
    query = """
        SELECT t.analysis, f.model, e.family
        FROM study_tasks t
        JOIN fit_details e ON e.fit_set_id = t.fit_set_id
        JOIN fits f ON f.fit_set_id = e.fit_set_id AND f.position = e.position
        WHERE t.study = :study AND t.kind <> 'select' AND e.criterion IS NULL
        GROUP BY t.analysis, f.model, e.family
        ORDER BY min(t.analysis_id), min(e.position)
    """
    return lookup(store, query, {"study": study})


def traits(store: Store, study: str, analysis: str | None = None) -> set[str]:
    """The kinds of the analysis, or of all, and whichever apply of these.

    "files" and "simulated" are sources of data, and "true model" means that choices are judged.
    "fits" is either of `fit` and `compare`. "heuristic" and "disagreement" are true of any
    analysis of the study. "loci" is `select` on files.
    """
    query = """
        SELECT DISTINCT a.name, a.kind, a.heuristic IS NOT NULL AS heuristic,
               (SELECT input_checksum IS NOT NULL FROM tasks WHERE analysis_id = a.id LIMIT 1)
                   AS files,
               (SELECT x.verdict IS NOT NULL FROM tasks t JOIN selections x USING (fit_set_id)
                WHERE t.analysis_id = a.id AND x.selected_model IS NOT NULL LIMIT 1) AS known
        FROM studies s
        JOIN conditions c ON c.study_id = s.id
        JOIN analyses a ON a.condition_id = c.id
        WHERE s.name = :study
    """
    rows = lookup(store, query, {"study": study})
    own = rows if analysis is None else rows[rows["name"] == analysis]
    flags = {
        "heuristic": rows["heuristic"] == 1,
        "disagreement": rows["kind"] == "disagreement",
        "files": own["files"] == 1,
        "loci": (own["files"] == 1) & (own["kind"] == "select"),
        "simulated": own["files"] == 0,
        "true model": (own["known"] == 1) & (own["kind"] == "select"),
        "fits": own["kind"].isin(["fit", "compare"]),
    }
    return {*own["kind"], *(trait for trait, applies in flags.items() if applies.any())}
