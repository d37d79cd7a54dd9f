"""The first tables."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "inputs",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("compressed", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_inputs"),
        sa.UniqueConstraint("key", name="uq_inputs_key"),
    )
    op.create_table(
        "studies",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("description", sa.Text(), nullable=False),
        sa.Column("seed", sa.Text()),
        sa.Column("archived", sa.Boolean(), nullable=False),
        sa.Column("definition", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_studies"),
        sa.UniqueConstraint("name", name="uq_studies_name"),
    )
    op.create_table(
        "texts",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("content", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_texts"),
        sa.UniqueConstraint("key", name="uq_texts_key"),
    )
    op.create_table(
        "conditions",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("study_id", sa.Integer(), nullable=False),
        sa.Column("label", sa.Text(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("factors", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(
            ["study_id"], ["studies.id"], name="fk_conditions_study_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_conditions"),
        sa.UniqueConstraint("study_id", "label", name="uq_conditions_study_id"),
    )
    op.create_table(
        "datasets",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("true_model", sa.Text()),
        sa.Column("n_taxa", sa.Integer(), nullable=False),
        sa.Column("n_sites", sa.Integer(), nullable=False),
        sa.Column("n_patterns", sa.Integer(), nullable=False),
        sa.Column("alphabet", sa.Text(), nullable=False),
        sa.Column("source_id", sa.Integer(), nullable=False),
        sa.Column("seed", sa.Text()),
        sa.Column("replicate", sa.Integer(), nullable=False),
        sa.Column("checksum", sa.Text(), nullable=False),
        sa.Column("input_id", sa.Integer()),
        sa.Column("generating_model", sa.Text()),
        sa.Column("true_tree_id", sa.Integer()),
        sa.Column("rate_ac", sa.Double()),
        sa.Column("rate_ag", sa.Double()),
        sa.Column("rate_at", sa.Double()),
        sa.Column("rate_cg", sa.Double()),
        sa.Column("rate_ct", sa.Double()),
        sa.Column("rate_gt", sa.Double()),
        sa.Column("freq_a", sa.Double()),
        sa.Column("freq_c", sa.Double()),
        sa.Column("freq_g", sa.Double()),
        sa.Column("freq_t", sa.Double()),
        sa.Column("p_inv", sa.Double()),
        sa.Column("shape", sa.Double()),
        sa.Column("inverse_shape", sa.Double()),
        sa.Column("tree_length", sa.Double()),
        sa.ForeignKeyConstraint(["input_id"], ["inputs.id"], name="fk_datasets_input_id"),
        sa.ForeignKeyConstraint(["source_id"], ["texts.id"], name="fk_datasets_source_id"),
        sa.ForeignKeyConstraint(["true_tree_id"], ["texts.id"], name="fk_datasets_true_tree_id"),
        sa.PrimaryKeyConstraint("id", name="pk_datasets"),
        sa.UniqueConstraint("key", name="uq_datasets_key"),
    )
    op.create_table(
        "runs",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("study_id", sa.Integer(), nullable=False),
        sa.Column("definition", sa.Text(), nullable=False),
        sa.Column("versions", sa.JSON(), nullable=False),
        sa.Column("host", sa.Text(), nullable=False),
        sa.Column("workers", sa.Integer(), nullable=False),
        sa.Column("started_at", sa.DateTime(), nullable=False),
        sa.Column("ended_at", sa.DateTime()),
        sa.Column("cpu_seconds", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(["study_id"], ["studies.id"], name="fk_runs_study_id"),
        sa.PrimaryKeyConstraint("id", name="pk_runs"),
    )
    op.create_table(
        "analyses",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("condition_id", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("n_planned", sa.Integer(), nullable=False),
        sa.Column("criteria_hash", sa.Text()),
        sa.Column("heuristic", sa.Text()),
        sa.Column("comparison_key", sa.Text(), nullable=False),
        sa.Column("settings", sa.JSON(), nullable=False),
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
        sa.Column("factor", sa.Text(), nullable=False),
        sa.Column("level", sa.Text(), nullable=False),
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
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("dataset_id", sa.Integer(), nullable=False),
        sa.Column("settings_id", sa.Integer(), nullable=False),
        sa.Column("topology_id", sa.Integer(), nullable=False),
        sa.Column("run_id", sa.Integer()),
        sa.Column("cpu_seconds", sa.Double()),
        sa.Column("n_candidates", sa.Integer(), nullable=False),
        sa.Column("n_fits", sa.Integer(), nullable=False),
        sa.Column("skipped", sa.Text(), nullable=False),
        sa.Column("best_aic", sa.Double()),
        sa.Column("best_aicc", sa.Double()),
        sa.Column("best_bic", sa.Double()),
        sa.Column("best_dt", sa.Double()),
        sa.ForeignKeyConstraint(["dataset_id"], ["datasets.id"], name="fk_fit_sets_dataset_id"),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"], name="fk_fit_sets_run_id"),
        sa.ForeignKeyConstraint(["settings_id"], ["texts.id"], name="fk_fit_sets_settings_id"),
        sa.ForeignKeyConstraint(["topology_id"], ["texts.id"], name="fk_fit_sets_topology_id"),
        sa.PrimaryKeyConstraint("id", name="pk_fit_sets"),
        sa.UniqueConstraint("key", name="uq_fit_sets_key"),
    )
    op.create_table(
        "criteria",
        sa.Column("analysis_id", sa.Integer(), nullable=False),
        sa.Column("label", sa.Text(), nullable=False),
        sa.Column("criterion_key", sa.Text(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(
            ["analysis_id"], ["analyses.id"], name="fk_criteria_analysis_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("analysis_id", "label", name="pk_criteria"),
        sqlite_with_rowid=False,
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
        "fit_strings",
        sa.Column("fit_set_id", sa.Integer(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("tree", sa.Text()),
        sa.Column("fitted_model", sa.Text()),
        sa.ForeignKeyConstraint(
            ["fit_set_id"], ["fit_sets.id"], name="fk_fit_strings_fit_set_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("fit_set_id", "position", name="pk_fit_strings"),
    )
    op.create_table(
        "fits",
        sa.Column("fit_set_id", sa.Integer(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("model", sa.Text(), nullable=False),
        sa.Column("log_likelihood", sa.Double()),
        sa.Column("n_parameters", sa.Integer(), nullable=False),
        sa.Column("converged", sa.Boolean(), nullable=False),
        sa.Column("estimated", sa.Integer(), nullable=False),
        sa.Column("rate_ac", sa.Double()),
        sa.Column("rate_ag", sa.Double()),
        sa.Column("rate_at", sa.Double()),
        sa.Column("rate_cg", sa.Double()),
        sa.Column("rate_ct", sa.Double()),
        sa.Column("rate_gt", sa.Double()),
        sa.Column("freq_a", sa.Double()),
        sa.Column("freq_c", sa.Double()),
        sa.Column("freq_g", sa.Double()),
        sa.Column("freq_t", sa.Double()),
        sa.Column("p_inv", sa.Double()),
        sa.Column("shape", sa.Double()),
        sa.Column("inverse_shape", sa.Double()),
        sa.Column("tree_length", sa.Double()),
        sa.Column("aic", sa.Double()),
        sa.Column("aic_weight", sa.Double()),
        sa.Column("aic_in_95_set", sa.Boolean()),
        sa.Column("aicc", sa.Double()),
        sa.Column("aicc_weight", sa.Double()),
        sa.Column("aicc_in_95_set", sa.Boolean()),
        sa.Column("bic", sa.Double()),
        sa.Column("bic_weight", sa.Double()),
        sa.Column("bic_in_95_set", sa.Boolean()),
        sa.Column("dt", sa.Double()),
        sa.Column("dt_weight", sa.Double()),
        sa.Column("dt_in_95_set", sa.Boolean()),
        sa.ForeignKeyConstraint(
            ["fit_set_id"], ["fit_sets.id"], name="fk_fits_fit_set_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("fit_set_id", "position", name="pk_fits"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "selection_steps",
        sa.Column("fit_set_id", sa.Integer(), nullable=False),
        sa.Column("criterion_key", sa.Text(), nullable=False),
        sa.Column("step", sa.Integer(), nullable=False),
        sa.Column("hypothesis", sa.Text(), nullable=False),
        sa.Column("null_model", sa.Text(), nullable=False),
        sa.Column("alternative_model", sa.Text(), nullable=False),
        sa.Column("statistic", sa.Double()),
        sa.Column("df", sa.Integer(), nullable=False),
        sa.Column("p_value", sa.Double()),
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
        sa.Column("criterion_key", sa.Text(), nullable=False),
        sa.Column("selected_model", sa.Text()),
        sa.Column("correct", sa.Boolean()),
        sa.Column("converged", sa.Boolean(), nullable=False),
        sa.Column("verdict", sa.Text()),
        sa.Column("rate_category", sa.Text()),
        sa.Column("n_model_parameters", sa.Integer()),
        sa.Column("score", sa.Double()),
        sa.Column("weight", sa.Double()),
        sa.Column("n_in_95_set", sa.Integer()),
        sa.Column("note", sa.Text()),
        sa.ForeignKeyConstraint(
            ["fit_set_id"], ["fit_sets.id"], name="fk_selections_fit_set_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("fit_set_id", "criterion_key", name="pk_selections"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "tasks",
        sa.Column("analysis_id", sa.Integer(), nullable=False),
        sa.Column("dataset", sa.Text(), nullable=False),
        sa.Column("replicate", sa.Integer(), nullable=False),
        sa.Column("dataset_id", sa.Integer()),
        sa.Column("fit_set_id", sa.Integer()),
        sa.Column("failure", sa.Text()),
        sa.Column("criteria_hash", sa.Text(), nullable=False),
        sa.Column("dataset_key", sa.Text(), nullable=False),
        sa.Column("input_checksum", sa.Text()),
        sa.ForeignKeyConstraint(
            ["analysis_id"], ["analyses.id"], name="fk_tasks_analysis_id", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(["dataset_id"], ["datasets.id"], name="fk_tasks_dataset_id"),
        sa.ForeignKeyConstraint(["fit_set_id"], ["fit_sets.id"], name="fk_tasks_fit_set_id"),
        sa.PrimaryKeyConstraint("analysis_id", "dataset", "replicate", name="pk_tasks"),
        sqlite_with_rowid=False,
    )
    op.create_index("ix_tasks_dataset_id", "tasks", ["dataset_id"], unique=False)
