"""The model that each criterion chose for each input file."""

import pandas as pd
import streamlit as st

from phylosweep_dashboard.layout import heading
from phylosweep_dashboard.part import Part
from phylosweep_store.queries import loci

_TASK = ["dataset", "condition", "replicate"]
_NO_MODEL = {"undefined": "no choice", "failed": "failed", "pending": "pending"}
_TITLES = {
    "dataset": "Locus",
    "condition": "Condition",
    "replicate": "Replicate",
    "n_taxa": "Taxa",
    "n_sites": "Sites",
    "n_models": "Models named",
    "converged": "Converged",
}


def show(part: Part) -> None:
    choices = part.rows(loci.choices)
    if choices.empty:
        return
    heading("What was chosen for each locus?")
    st.caption("Click a heading to sort.")
    titles = {_column(label): name for label, name in part.criteria.names.items()}
    table = _table(choices, part.criteria.ordered(choices["criterion"]))
    st.dataframe(table, hide_index=True, column_config=_TITLES | titles, placeholder="", key="loci")


def _column(label: str) -> str:
    """The prefix keeps a user's label from clashing with the other columns."""
    return f"model_{label}"


def _table(choices: pd.DataFrame, labels: list[str]) -> pd.DataFrame:
    choices = choices.assign(
        shown=choices["selected_model"].fillna(choices["status"].map(_NO_MODEL)),
        converged=choices["converged"].astype("boolean"),
    )
    tasks = choices.groupby(_TASK, sort=False)
    sizes = tasks[["n_taxa", "n_sites"]].first().astype("Int64")
    models = choices.pivot(index=_TASK, columns="criterion", values="shown")[labels]
    named = tasks["selected_model"].nunique().astype("Int64")
    table = sizes.join(models.rename(columns=_column)).assign(
        n_models=named.where(named > 0), converged=tasks["converged"].min()
    )
    table = table.reset_index()
    return table.drop(columns=[name for name in _TASK[1:] if table[name].nunique() == 1])
