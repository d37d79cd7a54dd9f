"""What a study's data and fitted models are, and how they were made."""

import json

import pandas as pd

from phylosweep_store.database import Store
from phylosweep_store.queries.frames import frame, lookup
from phylosweep_store.queries.scope import Filters, scope


def conditions(store: Store, study: str, filters: Filters | None = None) -> pd.DataFrame:
    """For each `condition`, `n` datasets, their least and most taxa and sites, and their model."""
    covered = scope(store, study, filters)
    query = f"""
        SELECT condition, count(DISTINCT dataset_id) AS n,
               min(t.n_taxa) AS least_taxa, max(t.n_taxa) AS most_taxa,
               min(t.n_sites) AS least_sites, max(t.n_sites) AS most_sites,
               count(DISTINCT d.generating_model) AS n_models, min(d.generating_model) AS model
        FROM study_tasks t
        JOIN datasets d ON d.id = t.dataset_id
        JOIN conditions c ON c.id = t.condition_id
        WHERE {covered.where}
        GROUP BY condition, c.position
        ORDER BY c.position
    """
    return frame(store, query, covered.parameters)


def sources(store: Store, study: str, filters: Filters | None = None) -> pd.DataFrame:
    """`n` datasets for each `source` (its settings), `alphabet` and `seed`."""
    covered = scope(store, study, filters)
    query = f"""
        SELECT x.content AS source, alphabet, seed, n FROM (
            SELECT source_id, alphabet, seed, count(*) AS n FROM datasets
            WHERE id IN (SELECT dataset_id FROM study_tasks t WHERE {covered.where})
            GROUP BY source_id, alphabet, seed
        ) d
        JOIN texts x ON x.id = d.source_id
    """
    rows = lookup(store, query, covered.parameters)
    return rows.assign(source=[json.loads(each) for each in rows["source"]])


def true_trees(
    store: Store, study: str, filters: Filters | None = None, most: int = 30
) -> pd.DataFrame:
    """The `most` used, in order of use: `true_tree`, `n` datasets, and the first one's `source`.

    `condition_ids` lists the conditions that have it, and `n_trees` counts the study's trees.
    Blocks with trees of their own make a row for each set of them.
    """
    covered = scope(store, study, filters)
    query = f"""
        WITH used AS (
            SELECT DISTINCT condition_id, dataset_id, d.true_tree_id, d.source_id,
                   CASE WHEN s.content LIKE '%"blocks"%' THEN d.source_id ELSE 0 END AS blocks
            FROM study_tasks t
            JOIN datasets d ON d.id = t.dataset_id
            JOIN texts s ON s.id = d.source_id
            WHERE {covered.where} AND d.true_tree_id IS NOT NULL
              AND s.content NOT LIKE '%"source": "subsamples"%"reference": %'
        ), trees AS (
            SELECT true_tree_id, blocks, min(source_id) AS source_id, min(condition_id) AS place,
                   count(DISTINCT dataset_id) AS n, count(*) OVER () AS n_trees
            FROM used
            GROUP BY true_tree_id, blocks
            ORDER BY n DESC, place, true_tree_id
            LIMIT :most
        )
        SELECT DISTINCT x.content AS true_tree, s.content AS source, n, n_trees, place,
               used.condition_id
        FROM trees
        JOIN used USING (true_tree_id, blocks)
        JOIN texts x ON x.id = trees.true_tree_id
        JOIN texts s ON s.id = trees.source_id
        ORDER BY place, true_tree, condition_id
    """
    rows = frame(store, query, covered.parameters | {"most": most})
    keys = ["true_tree", "source", "n", "n_trees"]
    rows = rows.groupby(keys, sort=False, as_index=False).agg(condition_ids=("condition_id", list))
    return rows.assign(source=[json.loads(each) for each in rows["source"]])


def levels(store: Store, study: str) -> pd.DataFrame:
    """`condition_id`, `factor` and `level`, in the study's order."""
    query = """
        SELECT condition_id, factor, level FROM condition_factors WHERE study = :study
        ORDER BY position, factor
    """
    return lookup(store, query, {"study": study})


def unjudged_runs(
    store: Store, study: str, filters: Filters | None = None, most: int = 4
) -> pd.DataFrame:
    """The `most` support runs on the largest alignments whose clades nothing judges.

    `n_runs` counts all such runs.
    """
    covered = scope(store, study, filters)
    query = f"""
        SELECT analysis, min(dataset) AS dataset, n_taxa, n_sites, method, converged,
               coalesce(best_tree, consensus) AS tree, best_tree IS NULL AS is_consensus,
               parsimony_length, consistency_index, retention_index, dataset_id,
               count(*) OVER () AS n_runs
        FROM support_runs t
        WHERE {covered.where} AND reference IS NULL
        GROUP BY analysis, dataset_id, n_taxa, n_sites, method, converged, best_tree, consensus,
                 parsimony_length, consistency_index, retention_index
        ORDER BY n_taxa * n_sites DESC, dataset_id, analysis
        LIMIT :most
    """
    return frame(store, query, covered.parameters | {"most": most})


def support(
    store: Store, study: str, filters: Filters | None, analysis: str, dataset_id: int
) -> dict[frozenset[str], float]:
    """By the names on one side of each split, under the first condition that has the run."""
    covered = scope(store, study, filters)
    where = f"{covered.where} AND analysis = :analysis AND dataset_id = :id"
    query = f"""
        SELECT taxa, support FROM clade_support t
        WHERE {where} AND condition = (SELECT min(condition) FROM support_runs t WHERE {where})
    """
    rows = frame(store, query, covered.parameters | {"analysis": analysis, "id": dataset_id})
    return {frozenset(json.loads(taxa)): value for taxa, value in rows.to_numpy()}


def fitted_models(store: Store, study: str, filters: Filters | None = None) -> pd.DataFrame:
    """The models of `fit` and `compare` analyses, with their least and most free parameters."""
    covered = scope(store, study, filters)
    query = f"""
        SELECT analysis, f.model, e.model_string, e.family, count(DISTINCT dataset_id) AS n,
               min(f.n_parameters) AS least_parameters, max(f.n_parameters) AS most_parameters
        FROM study_tasks t
        JOIN fit_details e ON e.fit_set_id = t.fit_set_id
        JOIN fits f ON f.fit_set_id = e.fit_set_id AND f.position = e.position
        WHERE {covered.where} AND e.criterion IS NULL
        GROUP BY analysis, f.model, e.model_string, e.family
        ORDER BY analysis, min(e.position)
    """
    return frame(store, query, covered.parameters)


def settings(store: Store, study: str, filters: Filters | None = None) -> pd.DataFrame:
    """`analysis`, `kind`, `settings` and `criteria` (their keys) in each condition with results."""
    covered = scope(store, study, filters)
    run = f"SELECT analysis_id FROM study_tasks t WHERE {covered.where} AND fit_set_id IS NOT NULL"
    query = f"""
        SELECT id, name AS analysis, kind, CAST(settings AS TEXT) AS settings FROM analyses
        WHERE id IN ({run}) ORDER BY id
    """
    rows = lookup(store, query, covered.parameters)
    query = f"""
        SELECT analysis_id, coalesce(name, criterion_key) AS key FROM criteria
        WHERE analysis_id IN ({run}) ORDER BY position
    """
    keys = (
        lookup(store, query, covered.parameters).groupby("analysis_id")["key"].agg(list).to_dict()
    )
    return rows.assign(
        settings=[json.loads(each) for each in rows["settings"]],
        criteria=rows["id"].map(lambda each: keys.get(each, [])),
    )


def versions(store: Store, study: str, filters: Filters | None = None) -> dict[str, list[str]]:
    """Of the software in the runs that made the results, which another study may have started."""
    covered = scope(store, study, filters)
    query = f"""
        SELECT CAST(versions AS TEXT) AS versions FROM runs WHERE id IN (
            SELECT fs.run_id FROM study_tasks t JOIN fit_sets fs ON fs.id = t.fit_set_id
            WHERE {covered.where}
        )
        ORDER BY id
    """
    found: dict[str, list[str]] = {}
    for run in lookup(store, query, covered.parameters)["versions"]:
        for name, version in json.loads(run).items():
            found[name] = list(dict.fromkeys([*found.get(name, []), version]))
    return found
