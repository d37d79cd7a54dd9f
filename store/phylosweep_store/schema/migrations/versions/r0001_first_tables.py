"""The first tables."""

import sqlalchemy as sa
from alembic import op

from phylosweep_store.schema.types import TEXT, GroupableJson, Json

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "inputs",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("key", TEXT, nullable=False),
        sa.Column("compressed", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_inputs"),
        sa.UniqueConstraint("key", name="uq_inputs_key"),
    )
    op.create_table(
        "studies",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("name", TEXT, nullable=False),
        sa.Column("description", TEXT, nullable=False),
        sa.Column("seed", TEXT, nullable=True),
        sa.Column("archived", sa.Boolean(), nullable=False),
        sa.Column("definition", TEXT, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_studies"),
        sa.UniqueConstraint("name", name="uq_studies_name"),
    )
    op.create_table(
        "texts",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("key", TEXT, nullable=False),
        sa.Column("content", TEXT, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_texts"),
        sa.UniqueConstraint("key", name="uq_texts_key"),
    )
    op.create_table(
        "conditions",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("study_id", sa.Integer(), nullable=False),
        sa.Column("label", TEXT, nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("factors", GroupableJson(), nullable=False),
        sa.ForeignKeyConstraint(
            ["study_id"], ["studies.id"], name="fk_conditions_study_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_conditions"),
        sa.UniqueConstraint("study_id", "label", name="uq_conditions_study_id"),
    )
    op.create_table(
        "datasets",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("key", TEXT, nullable=False),
        sa.Column("true_model", TEXT, nullable=True),
        sa.Column("n_taxa", sa.Integer(), nullable=False),
        sa.Column("n_sites", sa.Integer(), nullable=False),
        sa.Column("n_patterns", sa.Integer(), nullable=False),
        sa.Column("alphabet", TEXT, nullable=False),
        sa.Column("source_id", sa.Integer(), nullable=False),
        sa.Column("seed", TEXT, nullable=True),
        sa.Column("replicate", sa.Integer(), nullable=False),
        sa.Column("checksum", TEXT, nullable=False),
        sa.Column("input_id", sa.Integer(), nullable=True),
        sa.Column("generating_model", TEXT, nullable=True),
        sa.Column("true_tree_id", sa.Integer(), nullable=True),
        sa.Column("rate_ac", sa.Double(), nullable=True),
        sa.Column("rate_ag", sa.Double(), nullable=True),
        sa.Column("rate_at", sa.Double(), nullable=True),
        sa.Column("rate_cg", sa.Double(), nullable=True),
        sa.Column("rate_ct", sa.Double(), nullable=True),
        sa.Column("rate_gt", sa.Double(), nullable=True),
        sa.Column("freq_a", sa.Double(), nullable=True),
        sa.Column("freq_c", sa.Double(), nullable=True),
        sa.Column("freq_g", sa.Double(), nullable=True),
        sa.Column("freq_t", sa.Double(), nullable=True),
        sa.Column("p_inv", sa.Double(), nullable=True),
        sa.Column("shape", sa.Double(), nullable=True),
        sa.Column("inverse_shape", sa.Double(), nullable=True),
        sa.Column("tree_length", sa.Double(), nullable=True),
        sa.ForeignKeyConstraint(["input_id"], ["inputs.id"], name="fk_datasets_input_id"),
        sa.ForeignKeyConstraint(["source_id"], ["texts.id"], name="fk_datasets_source_id"),
        sa.ForeignKeyConstraint(["true_tree_id"], ["texts.id"], name="fk_datasets_true_tree_id"),
        sa.PrimaryKeyConstraint("id", name="pk_datasets"),
        sa.UniqueConstraint("key", name="uq_datasets_key"),
    )
    op.create_index("ix_datasets_input_id", "datasets", ["input_id"])
    op.create_index("ix_datasets_source_id", "datasets", ["source_id"])
    op.create_index("ix_datasets_true_tree_id", "datasets", ["true_tree_id"])
    op.create_table(
        "runs",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("study_id", sa.Integer(), nullable=True),
        sa.Column("definition", TEXT, nullable=False),
        sa.Column("versions", Json(), nullable=False),
        sa.Column("host", TEXT, nullable=False),
        sa.Column("workers", sa.Integer(), nullable=False),
        sa.Column("started_at", sa.DateTime(), nullable=False),
        sa.Column("ended_at", sa.DateTime(), nullable=True),
        sa.Column("cpu_seconds", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(["study_id"], ["studies.id"], name="fk_runs_study_id"),
        sa.PrimaryKeyConstraint("id", name="pk_runs"),
    )
    op.create_index("ix_runs_study_id", "runs", ["study_id"])
    op.create_table(
        "taxon_symbols",
        sa.Column("taxa_id", sa.Integer(), nullable=False),
        sa.Column("symbol", TEXT, nullable=False),
        sa.Column("quoted", TEXT, nullable=False),
        sa.ForeignKeyConstraint(["taxa_id"], ["texts.id"], name="fk_taxon_symbols_taxa_id"),
        sa.PrimaryKeyConstraint("taxa_id", "symbol", name="pk_taxon_symbols"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "analyses",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("condition_id", sa.Integer(), nullable=False),
        sa.Column("name", TEXT, nullable=False),
        sa.Column("kind", TEXT, nullable=False),
        sa.Column("key", TEXT, nullable=False),
        sa.Column("n_planned", sa.Integer(), nullable=False),
        sa.Column("criteria_hash", TEXT, nullable=True),
        sa.Column("heuristic", TEXT, nullable=True),
        sa.Column("comparison_key", TEXT, nullable=False),
        sa.Column("settings", Json(), nullable=False),
        sa.ForeignKeyConstraint(
            ["condition_id"], ["conditions.id"], name="fk_analyses_condition_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_analyses"),
        sa.UniqueConstraint("condition_id", "name", name="uq_analyses_condition_id"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "factor_levels",
        sa.Column("condition_id", sa.Integer(), nullable=False),
        sa.Column("factor", TEXT, nullable=False),
        sa.Column("level", TEXT, nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(
            ["condition_id"],
            ["conditions.id"],
            name="fk_factor_levels_condition_id",
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("condition_id", "factor", name="pk_factor_levels"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "fit_sets",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("key", TEXT, nullable=False),
        sa.Column("dataset_id", sa.Integer(), nullable=False),
        sa.Column("settings_id", sa.Integer(), nullable=False),
        sa.Column("topology_id", sa.Integer(), nullable=False),
        sa.Column("run_id", sa.Integer(), nullable=True),
        sa.Column("cpu_seconds", sa.Double(), nullable=True),
        sa.Column("n_candidates", sa.Integer(), nullable=False),
        sa.Column("n_fits", sa.Integer(), nullable=False),
        sa.Column("skipped", TEXT, nullable=False),
        sa.Column("best_aic", sa.Double(), nullable=True),
        sa.Column("best_aicc", sa.Double(), nullable=True),
        sa.Column("best_bic", sa.Double(), nullable=True),
        sa.Column("best_dt", sa.Double(), nullable=True),
        sa.ForeignKeyConstraint(["dataset_id"], ["datasets.id"], name="fk_fit_sets_dataset_id"),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"], name="fk_fit_sets_run_id"),
        sa.ForeignKeyConstraint(["settings_id"], ["texts.id"], name="fk_fit_sets_settings_id"),
        sa.ForeignKeyConstraint(["topology_id"], ["texts.id"], name="fk_fit_sets_topology_id"),
        sa.PrimaryKeyConstraint("id", name="pk_fit_sets"),
        sa.UniqueConstraint("key", name="uq_fit_sets_key"),
    )
    op.create_index("ix_fit_sets_dataset_id", "fit_sets", ["dataset_id"])
    op.create_index("ix_fit_sets_run_id", "fit_sets", ["run_id"])
    op.create_index("ix_fit_sets_settings_id", "fit_sets", ["settings_id"])
    op.create_index("ix_fit_sets_topology_id", "fit_sets", ["topology_id"])
    op.create_table(
        "adequacy_tests",
        sa.Column("fit_set_id", sa.Integer(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("model", TEXT, nullable=False),
        sa.Column("criterion", TEXT, nullable=True),
        sa.Column("statistic", TEXT, nullable=False),
        sa.Column("observed", sa.Double(), nullable=True),
        sa.Column("expected", sa.Double(), nullable=True),
        sa.Column("sd", sa.Double(), nullable=True),
        sa.Column("p_value", sa.Double(), nullable=True),
        sa.Column("mcse", sa.Double(), nullable=True),
        sa.Column("uncentred_p_value", sa.Double(), nullable=True),
        sa.Column("rejected", sa.Boolean(), nullable=False),
        sa.Column("n_samples", sa.Integer(), nullable=False),
        sa.Column("converged", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(
            ["fit_set_id"], ["fit_sets.id"], name="fk_adequacy_tests_fit_set_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("fit_set_id", "position", name="pk_adequacy_tests"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "clades",
        sa.Column("fit_set_id", sa.Integer(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("side", TEXT, nullable=False),
        sa.Column("support", sa.Double(), nullable=False),
        sa.Column("mcse", sa.Double(), nullable=True),
        sa.Column("correct", sa.Boolean(), nullable=True),
        sa.ForeignKeyConstraint(
            ["fit_set_id"], ["fit_sets.id"], name="fk_clades_fit_set_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("fit_set_id", "position", name="pk_clades"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "components",
        sa.Column("fit_set_id", sa.Integer(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("name", TEXT, nullable=False),
        sa.Column("model", TEXT, nullable=False),
        sa.Column("weight", sa.Double(), nullable=True),
        sa.Column("rate", sa.Double(), nullable=True),
        sa.Column("n_short_edges", sa.Integer(), nullable=False),
        sa.Column("estimated", sa.Integer(), nullable=False),
        sa.Column("rate_ac", sa.Double(), nullable=True),
        sa.Column("rate_ag", sa.Double(), nullable=True),
        sa.Column("rate_at", sa.Double(), nullable=True),
        sa.Column("rate_cg", sa.Double(), nullable=True),
        sa.Column("rate_ct", sa.Double(), nullable=True),
        sa.Column("rate_gt", sa.Double(), nullable=True),
        sa.Column("freq_a", sa.Double(), nullable=True),
        sa.Column("freq_c", sa.Double(), nullable=True),
        sa.Column("freq_g", sa.Double(), nullable=True),
        sa.Column("freq_t", sa.Double(), nullable=True),
        sa.Column("p_inv", sa.Double(), nullable=True),
        sa.Column("shape", sa.Double(), nullable=True),
        sa.Column("inverse_shape", sa.Double(), nullable=True),
        sa.Column("tree_length", sa.Double(), nullable=True),
        sa.Column("true_block", TEXT, nullable=True),
        sa.Column("true_weight", sa.Double(), nullable=True),
        sa.Column("true_rate_ac", sa.Double(), nullable=True),
        sa.Column("true_rate_ag", sa.Double(), nullable=True),
        sa.Column("true_rate_at", sa.Double(), nullable=True),
        sa.Column("true_rate_cg", sa.Double(), nullable=True),
        sa.Column("true_rate_ct", sa.Double(), nullable=True),
        sa.Column("true_rate_gt", sa.Double(), nullable=True),
        sa.Column("true_freq_a", sa.Double(), nullable=True),
        sa.Column("true_freq_c", sa.Double(), nullable=True),
        sa.Column("true_freq_g", sa.Double(), nullable=True),
        sa.Column("true_freq_t", sa.Double(), nullable=True),
        sa.Column("true_p_inv", sa.Double(), nullable=True),
        sa.Column("true_shape", sa.Double(), nullable=True),
        sa.Column("true_inverse_shape", sa.Double(), nullable=True),
        sa.Column("true_tree_length", sa.Double(), nullable=True),
        sa.Column("fitted_model", TEXT, nullable=False),
        sa.Column("tree", TEXT, nullable=False),
        sa.ForeignKeyConstraint(
            ["fit_set_id"], ["fit_sets.id"], name="fk_components_fit_set_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("fit_set_id", "position", "number", name="pk_components"),
    )
    op.create_table(
        "criteria",
        sa.Column("analysis_id", sa.Integer(), nullable=False),
        sa.Column("label", TEXT, nullable=False),
        sa.Column("criterion_key", TEXT, nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("name", TEXT, nullable=True),
        sa.Column("scope", TEXT, nullable=True),
        sa.ForeignKeyConstraint(
            ["analysis_id"], ["analyses.id"], name="fk_criteria_analysis_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("analysis_id", "label", name="pk_criteria"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "criterion_scores",
        sa.Column("fit_set_id", sa.Integer(), nullable=False),
        sa.Column("criterion_key", TEXT, nullable=False),
        sa.Column("model", TEXT, nullable=False),
        sa.Column("value", sa.Double(), nullable=True),
        sa.Column("weight", sa.Double(), nullable=True),
        sa.Column("in_95_set", sa.Boolean(), nullable=True),
        sa.ForeignKeyConstraint(
            ["fit_set_id"],
            ["fit_sets.id"],
            name="fk_criterion_scores_fit_set_id",
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("fit_set_id", "criterion_key", "model", name="pk_criterion_scores"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "disagreements",
        sa.Column("fit_set_id", sa.Integer(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("criterion_a", TEXT, nullable=False),
        sa.Column("criterion_b", TEXT, nullable=False),
        sa.Column("model_a", TEXT, nullable=True),
        sa.Column("model_b", TEXT, nullable=True),
        sa.Column("tree_a", TEXT, nullable=True),
        sa.Column("tree_b", TEXT, nullable=True),
        sa.Column("tree_length_a", sa.Double(), nullable=True),
        sa.Column("tree_length_b", sa.Double(), nullable=True),
        sa.Column("rf_distance", sa.Integer(), nullable=True),
        sa.Column("branch_score", sa.Double(), nullable=True),
        sa.Column("n_supported", sa.Integer(), nullable=True),
        sa.Column("n_supported_only_a", sa.Integer(), nullable=True),
        sa.Column("n_supported_only_b", sa.Integer(), nullable=True),
        sa.Column("n_conflicts", sa.Integer(), nullable=True),
        sa.Column("support_change", sa.Double(), nullable=True),
        sa.Column("support_change_mcse", sa.Double(), nullable=True),
        sa.Column("support_change_taxa", TEXT, nullable=True),
        sa.Column("differing_splits", TEXT, nullable=True),
        sa.Column("loss_a", sa.Double(), nullable=True),
        sa.Column("loss_b", sa.Double(), nullable=True),
        sa.Column("outcome", TEXT, nullable=False),
        sa.Column("support_method", TEXT, nullable=False),
        sa.Column("threshold", sa.Double(), nullable=False),
        sa.Column("n_samples", sa.Integer(), nullable=False),
        sa.Column("converged", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(
            ["fit_set_id"], ["fit_sets.id"], name="fk_disagreements_fit_set_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("fit_set_id", "position", name="pk_disagreements"),
    )
    op.create_table(
        "fit_branch_lengths",
        sa.Column("fit_set_id", sa.Integer(), nullable=False),
        sa.Column("packed", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["fit_set_id"],
            ["fit_sets.id"],
            name="fk_fit_branch_lengths_fit_set_id",
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("fit_set_id", name="pk_fit_branch_lengths"),
    )
    op.create_table(
        "fit_details",
        sa.Column("fit_set_id", sa.Integer(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("model_string", TEXT, nullable=False),
        sa.Column("family", TEXT, nullable=False),
        sa.Column("criterion", TEXT, nullable=True),
        sa.Column("partition_bic", sa.Double(), nullable=True),
        sa.Column("marginal_aic", sa.Double(), nullable=True),
        sa.Column("cv", sa.Double(), nullable=True),
        sa.Column("cv_corrected", sa.Double(), nullable=True),
        sa.Column("eic", sa.Double(), nullable=True),
        sa.Column("rekl", sa.Double(), nullable=True),
        sa.Column("rekl_mcse", sa.Double(), nullable=True),
        sa.Column("true_deviance", sa.Double(), nullable=True),
        sa.Column("expected_true_deviance", sa.Double(), nullable=True),
        sa.Column("rf_distance", sa.Integer(), nullable=True),
        sa.Column("branch_score", sa.Double(), nullable=True),
        sa.ForeignKeyConstraint(
            ["fit_set_id"], ["fit_sets.id"], name="fk_fit_details_fit_set_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("fit_set_id", "position", name="pk_fit_details"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "fit_strings",
        sa.Column("fit_set_id", sa.Integer(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("tree", TEXT, nullable=True),
        sa.Column("fitted_model", TEXT, nullable=True),
        sa.ForeignKeyConstraint(
            ["fit_set_id"], ["fit_sets.id"], name="fk_fit_strings_fit_set_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("fit_set_id", "position", name="pk_fit_strings"),
    )
    op.create_table(
        "fits",
        sa.Column("fit_set_id", sa.Integer(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("model", TEXT, nullable=False),
        sa.Column("log_likelihood", sa.Double(), nullable=True),
        sa.Column("n_parameters", sa.Integer(), nullable=False),
        sa.Column("converged", sa.Boolean(), nullable=False),
        sa.Column("estimated", sa.Integer(), nullable=False),
        sa.Column("n_short_edges", sa.Integer(), nullable=False),
        sa.Column("flags_id", sa.Integer(), nullable=True),
        sa.Column("rate_ac", sa.Double(), nullable=True),
        sa.Column("rate_ag", sa.Double(), nullable=True),
        sa.Column("rate_at", sa.Double(), nullable=True),
        sa.Column("rate_cg", sa.Double(), nullable=True),
        sa.Column("rate_ct", sa.Double(), nullable=True),
        sa.Column("rate_gt", sa.Double(), nullable=True),
        sa.Column("freq_a", sa.Double(), nullable=True),
        sa.Column("freq_c", sa.Double(), nullable=True),
        sa.Column("freq_g", sa.Double(), nullable=True),
        sa.Column("freq_t", sa.Double(), nullable=True),
        sa.Column("p_inv", sa.Double(), nullable=True),
        sa.Column("shape", sa.Double(), nullable=True),
        sa.Column("inverse_shape", sa.Double(), nullable=True),
        sa.Column("tree_length", sa.Double(), nullable=True),
        sa.Column("aic", sa.Double(), nullable=True),
        sa.Column("aic_weight", sa.Double(), nullable=True),
        sa.Column("aic_in_95_set", sa.Boolean(), nullable=True),
        sa.Column("aicc", sa.Double(), nullable=True),
        sa.Column("aicc_weight", sa.Double(), nullable=True),
        sa.Column("aicc_in_95_set", sa.Boolean(), nullable=True),
        sa.Column("bic", sa.Double(), nullable=True),
        sa.Column("bic_weight", sa.Double(), nullable=True),
        sa.Column("bic_in_95_set", sa.Boolean(), nullable=True),
        sa.Column("dt", sa.Double(), nullable=True),
        sa.Column("dt_weight", sa.Double(), nullable=True),
        sa.Column("dt_in_95_set", sa.Boolean(), nullable=True),
        sa.ForeignKeyConstraint(
            ["fit_set_id"], ["fit_sets.id"], name="fk_fits_fit_set_id", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(["flags_id"], ["texts.id"], name="fk_fits_flags_id"),
        sa.PrimaryKeyConstraint("fit_set_id", "position", name="pk_fits"),
        sqlite_with_rowid=False,
    )
    op.create_index(
        "ix_fits_flags_id",
        "fits",
        ["flags_id"],
        sqlite_where=sa.text("flags_id IS NOT NULL"),
        postgresql_where=sa.text("flags_id IS NOT NULL"),
    )
    op.create_table(
        "selection_steps",
        sa.Column("fit_set_id", sa.Integer(), nullable=False),
        sa.Column("criterion_key", TEXT, nullable=False),
        sa.Column("step", sa.Integer(), nullable=False),
        sa.Column("hypothesis", TEXT, nullable=False),
        sa.Column("null_model", TEXT, nullable=False),
        sa.Column("alternative_model", TEXT, nullable=False),
        sa.Column("statistic", sa.Double(), nullable=True),
        sa.Column("df", sa.Integer(), nullable=False),
        sa.Column("p_value", sa.Double(), nullable=True),
        sa.Column("rejected", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(
            ["fit_set_id"],
            ["fit_sets.id"],
            name="fk_selection_steps_fit_set_id",
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("fit_set_id", "criterion_key", "step", name="pk_selection_steps"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "selections",
        sa.Column("fit_set_id", sa.Integer(), nullable=False),
        sa.Column("criterion_key", TEXT, nullable=False),
        sa.Column("selected_model", TEXT, nullable=True),
        sa.Column("correct", sa.Boolean(), nullable=True),
        sa.Column("converged", sa.Boolean(), nullable=False),
        sa.Column("verdict", TEXT, nullable=True),
        sa.Column("rate_category", TEXT, nullable=True),
        sa.Column("n_model_parameters", sa.Integer(), nullable=True),
        sa.Column("score", sa.Double(), nullable=True),
        sa.Column("weight", sa.Double(), nullable=True),
        sa.Column("n_in_95_set", sa.Integer(), nullable=True),
        sa.Column("note", TEXT, nullable=True),
        sa.ForeignKeyConstraint(
            ["fit_set_id"], ["fit_sets.id"], name="fk_selections_fit_set_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("fit_set_id", "criterion_key", name="pk_selections"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "support_bins",
        sa.Column("fit_set_id", sa.Integer(), nullable=False),
        sa.Column("bin", sa.Integer(), nullable=False),
        sa.Column("n", sa.Integer(), nullable=False),
        sa.Column("n_correct", sa.Integer(), nullable=False),
        sa.Column("sum_support", sa.Double(), nullable=False),
        sa.Column("variance", sa.Double(), nullable=False),
        sa.Column("most_variance", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(
            ["fit_set_id"], ["fit_sets.id"], name="fk_support_bins_fit_set_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("fit_set_id", "bin", name="pk_support_bins"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "supports",
        sa.Column("fit_set_id", sa.Integer(), nullable=False),
        sa.Column("method", TEXT, nullable=False),
        sa.Column("model", TEXT, nullable=True),
        sa.Column("reference", TEXT, nullable=True),
        sa.Column("converged", sa.Boolean(), nullable=False),
        sa.Column("taxa_id", sa.Integer(), nullable=False),
        sa.Column("n_samples", sa.Integer(), nullable=False),
        sa.Column("n_reference_splits", sa.Integer(), nullable=True),
        sa.Column("n_clades", sa.Integer(), nullable=False),
        sa.Column("n_scored", sa.Integer(), nullable=False),
        sa.Column("n_correct", sa.Integer(), nullable=False),
        sa.Column("squared_error", sa.Double(), nullable=False),
        sa.Column("n_70", sa.Integer(), nullable=False),
        sa.Column("n_wrong_70", sa.Integer(), nullable=False),
        sa.Column("n_95", sa.Integer(), nullable=False),
        sa.Column("n_wrong_95", sa.Integer(), nullable=False),
        sa.Column("asdsf", sa.Double(), nullable=True),
        sa.Column("min_ess", sa.Double(), nullable=True),
        sa.Column("max_rhat", sa.Double(), nullable=True),
        sa.Column("max_split_error", sa.Double(), nullable=True),
        sa.Column("n_steps", sa.BigInteger(), nullable=True),
        sa.Column("parsimony_length", sa.Integer(), nullable=True),
        sa.Column("consistency_index", sa.Double(), nullable=True),
        sa.Column("retention_index", sa.Double(), nullable=True),
        sa.Column("n_shortest_trees", sa.Integer(), nullable=True),
        sa.Column("verdict", TEXT, nullable=True),
        sa.Column("consensus", TEXT, nullable=False),
        sa.Column("best_tree", TEXT, nullable=True),
        sa.ForeignKeyConstraint(
            ["fit_set_id"], ["fit_sets.id"], name="fk_supports_fit_set_id", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(["taxa_id"], ["texts.id"], name="fk_supports_taxa_id"),
        sa.PrimaryKeyConstraint("fit_set_id", name="pk_supports"),
    )
    op.create_index("ix_supports_taxa_id", "supports", ["taxa_id"])
    op.create_table(
        "tasks",
        sa.Column("analysis_id", sa.Integer(), nullable=False),
        sa.Column("dataset", TEXT, nullable=False),
        sa.Column("replicate", sa.Integer(), nullable=False),
        sa.Column("dataset_id", sa.Integer(), nullable=True),
        sa.Column("fit_set_id", sa.Integer(), nullable=True),
        sa.Column("failure", TEXT, nullable=True),
        sa.Column("criteria_hash", TEXT, nullable=False),
        sa.Column("dataset_key", TEXT, nullable=False),
        sa.Column("input_checksum", TEXT, nullable=True),
        sa.ForeignKeyConstraint(
            ["analysis_id"], ["analyses.id"], name="fk_tasks_analysis_id", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(["dataset_id"], ["datasets.id"], name="fk_tasks_dataset_id"),
        sa.ForeignKeyConstraint(["fit_set_id"], ["fit_sets.id"], name="fk_tasks_fit_set_id"),
        sa.PrimaryKeyConstraint("analysis_id", "dataset", "replicate", name="pk_tasks"),
        sqlite_with_rowid=False,
    )
    op.create_index("ix_tasks_dataset_id", "tasks", ["dataset_id"])
    op.create_index("ix_tasks_fit_set_id", "tasks", ["fit_set_id"])
