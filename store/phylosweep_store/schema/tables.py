"""The tables. The views are the public interface; these may change with any migration."""

from typing import Any

import sqlalchemy as sa
from sqlalchemy import Boolean, Column, DateTime, Double, Integer, LargeBinary, Table

from phylosweep_store.records import DETAILED_SCORES, PARAMETERS, SCORED_CRITERIA
from phylosweep_store.schema.types import TEXT, GroupableJson, Json
from phylosweep_store.tallies import THRESHOLDS

metadata = sa.MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_name)s",
        "ix": "ix_%(table_name)s_%(column_0_name)s",
    }
)

PARAMETER_BITS = {name: 1 << position for position, name in enumerate(PARAMETERS)}
"""The bits of `fits.estimated`. They are stored, so a new parameter must come last."""

LARGEST_ID = 2**31 - 1


def _id() -> Column[int]:
    return Column("id", Integer, primary_key=True)


def _key() -> Column[str]:
    return Column("key", TEXT, nullable=False, unique=True)


def _required(
    name: str, kind: sa.types.TypeEngine[Any] | type[sa.types.TypeEngine[Any]]
) -> Column[Any]:
    return Column(name, kind, nullable=False)


def _link(name: str, table: str, nullable: bool = False, **options: Any) -> Column[int]:
    """Without an index, deleting each row that might be linked to would scan this table."""
    options.setdefault("index", True)
    return Column(name, Integer, sa.ForeignKey(f"{table}.id"), nullable=nullable, **options)


def _owner(name: str, table: str, **options: Any) -> Column[int]:
    """A link to the row that this one is deleted with."""
    target = sa.ForeignKey(f"{table}.id", ondelete="CASCADE")
    return Column(name, Integer, target, nullable=False, **options)


def _parameters(prefix: str = "") -> list[Column[float]]:
    return [Column(prefix + name, Double) for name in PARAMETERS]


def _score(criterion: str) -> list[Column[Any]]:
    return [
        Column(criterion, Double),
        Column(f"{criterion}_weight", Double),
        Column(f"{criterion}_in_95_set", Boolean),
    ]


# Results, addressed by content.

inputs = Table("inputs", metadata, _id(), _key(), _required("compressed", LargeBinary))

# Newick, JSON and flags that many rows would otherwise repeat, by checksum.
texts = Table("texts", metadata, _id(), _key(), _required("content", TEXT))

datasets = Table(
    "datasets",
    metadata,
    _id(),
    _key(),
    Column("true_model", TEXT),
    _required("n_taxa", Integer),
    _required("n_sites", Integer),
    _required("n_patterns", Integer),
    _required("alphabet", TEXT),
    _link("source_id", "texts"),
    Column("seed", TEXT),
    _required("replicate", Integer),
    _required("checksum", TEXT),
    _link("input_id", "inputs", nullable=True),
    Column("generating_model", TEXT),
    _link("true_tree_id", "texts", nullable=True),
    *_parameters(),
    # An id that a user has noted for `replay` must not come to mean another dataset.
    sqlite_autoincrement=True,
)

fit_sets = Table(
    "fit_sets",
    metadata,
    _id(),
    _key(),
    _link("dataset_id", "datasets"),
    _link("settings_id", "texts"),
    _link("topology_id", "texts"),
    _link("run_id", "runs", nullable=True),
    Column("cpu_seconds", Double),
    _required("n_candidates", Integer),
    _required("n_fits", Integer),
    _required("skipped", TEXT),
    *(Column(f"best_{criterion}", Double) for criterion in SCORED_CRITERIA),
)

_FLAGGED = sa.text("flags_id IS NOT NULL")

fits = Table(
    "fits",
    metadata,
    _owner("fit_set_id", "fit_sets", primary_key=True),
    Column("position", Integer, primary_key=True),
    _required("model", TEXT),
    Column("log_likelihood", Double),
    _required("n_parameters", Integer),
    _required("converged", Boolean),
    _required("estimated", Integer),
    _required("n_short_edges", Integer),
    _link("flags_id", "texts", nullable=True, index=False),
    sa.Index("ix_fits_flags_id", "flags_id", sqlite_where=_FLAGGED, postgresql_where=_FLAGGED),
    *_parameters(),
    *(column for criterion in SCORED_CRITERIA for column in _score(criterion)),
    sqlite_with_rowid=False,
)

# The next two are apart from `fits` because long rows waste pages in a table without row ids.
fit_branch_lengths = Table(
    "fit_branch_lengths",
    metadata,
    _owner("fit_set_id", "fit_sets", primary_key=True),
    _required("packed", LargeBinary),
)

fit_strings = Table(
    "fit_strings",
    metadata,
    _owner("fit_set_id", "fit_sets", primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("tree", TEXT),
    Column("fitted_model", TEXT),
)

# Only `fit` and `compare` analyses fill the next two.
fit_details = Table(
    "fit_details",
    metadata,
    _owner("fit_set_id", "fit_sets", primary_key=True),
    Column("position", Integer, primary_key=True),
    _required("model_string", TEXT),
    _required("family", TEXT),
    Column("criterion", TEXT),
    *(Column(name, Double) for name in DETAILED_SCORES),
    Column("rekl_mcse", Double),
    Column("true_deviance", Double),
    Column("expected_true_deviance", Double),
    Column("rf_distance", Integer),
    Column("branch_score", Double),
    sqlite_with_rowid=False,
)

components = Table(
    "components",
    metadata,
    _owner("fit_set_id", "fit_sets", primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("number", Integer, primary_key=True),
    _required("name", TEXT),
    _required("model", TEXT),
    Column("weight", Double),
    Column("rate", Double),
    _required("n_short_edges", Integer),
    _required("estimated", Integer),
    *_parameters(),
    Column("true_block", TEXT),
    Column("true_weight", Double),
    *_parameters("true_"),
    _required("fitted_model", TEXT),
    _required("tree", TEXT),
)

selections = Table(
    "selections",
    metadata,
    _owner("fit_set_id", "fit_sets", primary_key=True),
    Column("criterion_key", TEXT, primary_key=True),
    Column("selected_model", TEXT),
    Column("correct", Boolean),
    _required("converged", Boolean),
    Column("verdict", TEXT),
    Column("rate_category", TEXT),
    Column("n_model_parameters", Integer),
    Column("score", Double),
    Column("weight", Double),
    Column("n_in_95_set", Integer),
    Column("note", TEXT),
    sqlite_with_rowid=False,
)

selection_steps = Table(
    "selection_steps",
    metadata,
    _owner("fit_set_id", "fit_sets", primary_key=True),
    Column("criterion_key", TEXT, primary_key=True),
    Column("step", Integer, primary_key=True),
    _required("hypothesis", TEXT),
    _required("null_model", TEXT),
    _required("alternative_model", TEXT),
    Column("statistic", Double),
    _required("df", Integer),
    Column("p_value", Double),
    _required("rejected", Boolean),
    sqlite_with_rowid=False,
)

# The scores of criteria that have no columns in `fits`.
criterion_scores = Table(
    "criterion_scores",
    metadata,
    _owner("fit_set_id", "fit_sets", primary_key=True),
    Column("criterion_key", TEXT, primary_key=True),
    Column("model", TEXT, primary_key=True),
    Column("value", Double),
    Column("weight", Double),
    Column("in_95_set", Boolean),
    sqlite_with_rowid=False,
)

adequacy_tests = Table(
    "adequacy_tests",
    metadata,
    _owner("fit_set_id", "fit_sets", primary_key=True),
    Column("position", Integer, primary_key=True),
    _required("model", TEXT),
    Column("criterion", TEXT),
    _required("statistic", TEXT),
    *(Column(name, Double) for name in ("observed", "expected", "sd", "p_value", "mcse")),
    Column("uncentred_p_value", Double),
    _required("rejected", Boolean),
    _required("n_samples", Integer),
    _required("converged", Boolean),
    sqlite_with_rowid=False,
)

disagreements = Table(
    "disagreements",
    metadata,
    _owner("fit_set_id", "fit_sets", primary_key=True),
    Column("position", Integer, primary_key=True),
    _required("criterion_a", TEXT),
    _required("criterion_b", TEXT),
    *(Column(name, TEXT) for name in ("model_a", "model_b", "tree_a", "tree_b")),
    Column("tree_length_a", Double),
    Column("tree_length_b", Double),
    Column("rf_distance", Integer),
    Column("branch_score", Double),
    Column("n_supported", Integer),
    Column("n_supported_only_a", Integer),
    Column("n_supported_only_b", Integer),
    Column("n_conflicts", Integer),
    Column("support_change", Double),
    Column("support_change_mcse", Double),
    Column("support_change_taxa", TEXT),
    Column("differing_splits", TEXT),
    Column("loss_a", Double),
    Column("loss_b", Double),
    _required("outcome", TEXT),
    _required("support_method", TEXT),
    _required("threshold", Double),
    _required("n_samples", Integer),
    _required("converged", Boolean),
)

LISTED = {"adequacy": adequacy_tests, "disagreements": disagreements}
"""The fields of a `FitSetRecord` that list records, each of which is one row of that table."""

# Only `support` analyses fill the next four. `tallies` and `sides` explain their columns.
supports = Table(
    "supports",
    metadata,
    _owner("fit_set_id", "fit_sets", primary_key=True),
    _required("method", TEXT),
    Column("model", TEXT),
    Column("reference", TEXT),
    _required("converged", Boolean),
    _link("taxa_id", "texts"),
    _required("n_samples", Integer),
    Column("n_reference_splits", Integer),
    _required("n_clades", Integer),
    _required("n_scored", Integer),
    _required("n_correct", Integer),
    _required("squared_error", Double),
    *(_required(f"{name}_{x}", Integer) for x in THRESHOLDS for name in ("n", "n_wrong")),
    Column("asdsf", Double),
    Column("min_ess", Double),
    Column("max_rhat", Double),
    Column("max_split_error", Double),
    Column("n_steps", sa.BigInteger),
    Column("parsimony_length", Integer),
    Column("consistency_index", Double),
    Column("retention_index", Double),
    Column("n_shortest_trees", Integer),
    Column("verdict", TEXT),
    _required("consensus", TEXT),
    Column("best_tree", TEXT),
)

clades = Table(
    "clades",
    metadata,
    _owner("fit_set_id", "fit_sets", primary_key=True),
    Column("position", Integer, primary_key=True),
    _required("side", TEXT),
    _required("support", Double),
    Column("mcse", Double),
    Column("correct", Boolean),
    sqlite_with_rowid=False,
)

taxon_symbols = Table(
    "taxon_symbols",
    metadata,
    _link("taxa_id", "texts", primary_key=True, index=False),
    Column("symbol", TEXT, primary_key=True),
    _required("quoted", TEXT),
    sqlite_with_rowid=False,
)

support_bins = Table(
    "support_bins",
    metadata,
    _owner("fit_set_id", "fit_sets", primary_key=True),
    Column("bin", Integer, primary_key=True),
    _required("n", Integer),
    _required("n_correct", Integer),
    _required("sum_support", Double),
    _required("variance", Double),
    _required("most_variance", Double),
    sqlite_with_rowid=False,
)

# Studies, which link to results. Their ids, and those of analyses and runs, are never used twice:
# a sweep that is still running must not find another row under an id that it holds.

studies = Table(
    "studies",
    metadata,
    _id(),
    Column("name", TEXT, nullable=False, unique=True),
    _required("description", TEXT),
    Column("seed", TEXT),
    _required("archived", Boolean),
    _required("definition", TEXT),
    sqlite_autoincrement=True,
)

conditions = Table(
    "conditions",
    metadata,
    _id(),
    _owner("study_id", "studies"),
    _required("label", TEXT),
    _required("position", Integer),
    _required("factors", GroupableJson),
    sa.UniqueConstraint("study_id", "label"),
)

# `conditions.factors` again as rows: the databases have no common way to unnest JSON.
factor_levels = Table(
    "factor_levels",
    metadata,
    _owner("condition_id", "conditions", primary_key=True),
    Column("factor", TEXT, primary_key=True),
    _required("level", TEXT),
    _required("position", Integer),
    sqlite_with_rowid=False,
)

analyses = Table(
    "analyses",
    metadata,
    _id(),
    _owner("condition_id", "conditions"),
    _required("name", TEXT),
    _required("kind", TEXT),
    _required("key", TEXT),
    _required("n_planned", Integer),
    # NULL where nothing will be scored again: in archives and accumulating studies.
    Column("criteria_hash", TEXT),
    Column("heuristic", TEXT),
    _required("comparison_key", TEXT),
    _required("settings", Json),
    sa.UniqueConstraint("condition_id", "name"),
    sqlite_autoincrement=True,
)

criteria = Table(
    "criteria",
    metadata,
    _owner("analysis_id", "analyses", primary_key=True),
    Column("label", TEXT, primary_key=True),
    _required("criterion_key", TEXT),
    _required("position", Integer),
    # The two halves of a `compare` analysis's label: the databases have no common way to split it.
    Column("name", TEXT),
    Column("scope", TEXT),
    sqlite_with_rowid=False,
)

tasks = Table(
    "tasks",
    metadata,
    _owner("analysis_id", "analyses", primary_key=True),
    Column("dataset", TEXT, primary_key=True),
    Column("replicate", Integer, primary_key=True),
    _link("dataset_id", "datasets", nullable=True),
    _link("fit_set_id", "fit_sets", nullable=True),
    Column("failure", TEXT),
    _required("criteria_hash", TEXT),
    _required("dataset_key", TEXT),
    Column("input_checksum", TEXT),
    sqlite_with_rowid=False,
)

runs = Table(
    "runs",
    metadata,
    _id(),
    # NULL once the study is deleted, for as long as another study uses the run's results.
    _link("study_id", "studies", nullable=True),
    _required("definition", TEXT),
    _required("versions", Json),
    _required("host", TEXT),
    _required("workers", Integer),
    _required("started_at", DateTime),
    Column("ended_at", DateTime),
    _required("cpu_seconds", Double),
    sqlite_autoincrement=True,
)
