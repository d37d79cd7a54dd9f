"""What the criteria's different choices do to the trees, over the datasets of a study."""

import pandas as pd

from phylosweep_store.database import Store
from phylosweep_store.disagreement_records import OUTCOMES
from phylosweep_store.queries import materials
from phylosweep_store.queries.frames import frame
from phylosweep_store.queries.pooling import Pooling, means
from phylosweep_store.queries.scope import Filters, scope

_RANKS: dict[str, int] = {name: rank for rank, name in enumerate(OUTCOMES)}
_RANK = f"CASE outcome {' '.join(f'WHEN {name!r} THEN {at}' for name, at in _RANKS.items())} END"
_TASK = "study, condition, analysis, dataset_id, dataset, replicate"

_WORST = f"""(
    SELECT {_TASK}, max({_RANK}) AS worst, count(*) FILTER (WHERE NOT converged) = 0 AS converged
    FROM criterion_disagreements GROUP BY {_TASK}
)"""
_CAVEATS = {"n_unconverged": "NOT converged"}


def built_on(store: Store, study: str, filters: Filters | None, select: str | None) -> list[str]:
    """The `disagreement` analyses with results that compare the choices of this one."""
    rows = materials.settings(store, study, filters)
    wanted = list(rows["settings"][rows["analysis"] == select])
    rows = rows[rows["kind"] == "disagreement"]
    named = zip(rows["analysis"], rows["settings"], strict=True)
    # The stored settings of an analysis also hold its definition, so they are not simply equal.
    found = (name for name, its in named for x in wanted if its["select"].items() <= x.items())
    return list(dict.fromkeys(found))


def outcomes(
    store: Store, study: str, filters: Filters | None = None, by: str | None = None
) -> pd.DataFrame:
    """`outcome`, `n`, `share`, `mcse`: each dataset counts by its most serious pair of criteria."""
    shares = {name: _share(f"worst = {rank}") for name, rank in _RANKS.items()}
    rows = means(store, study, filters, by, Pooling(_WORST, (), shares, _CAVEATS))
    rows = rows.rename(columns={"measure": "outcome", "mean": "share"})
    return rows[(rows["outcome"] != "undefined") | (rows["share"] > 0)]


def by_pair(store: Store, study: str, filters: Filters | None = None) -> pd.DataFrame:
    """The share of datasets on which the `models`, `topologies` or `supported` splits differ."""
    shares = {
        "models": _share("model_a <> model_b"),
        "topologies": _share("rf_distance > 0"),
        "supported": _share("n_supported_only_a + n_supported_only_b > 0"),
    }
    pooling = Pooling("criterion_disagreements", ("criterion_a", "criterion_b"), shares)
    return means(store, study, filters, None, pooling)


def most_serious(
    store: Store, study: str, filters: Filters | None, analysis: str, most: int
) -> pd.DataFrame:
    """The pair that differs most on each dataset that has two models, the most serious first."""
    covered = scope(store, study, filters)
    columns = f"""{_TASK}, criterion_a, criterion_b, model_a, model_b, outcome, rf_distance,
        branch_score, tree_length_a, tree_length_b, n_supported, n_supported_only_a,
        n_supported_only_b, n_conflicts, support_change, support_change_mcse, converged"""
    order = f"{_RANK} DESC, rf_distance DESC, abs(support_change) DESC"
    query = f"""
        SELECT {columns}
        FROM (
            SELECT {columns}, row_number() OVER (
                PARTITION BY condition, dataset, replicate
                ORDER BY {order}, criterion_a, criterion_b
            ) AS place
            FROM criterion_disagreements t
            WHERE {covered.where} AND analysis = :analysis AND model_a <> model_b
        ) pairs
        WHERE place = 1
        ORDER BY {order}, condition, dataset, replicate LIMIT :most
    """
    return frame(store, query, covered.parameters | {"analysis": analysis, "most": most})


def _share(condition: str) -> str:
    """NULL where the condition is, as for a pair in which a criterion made no choice."""
    return f"CAST(CAST({condition} AS INTEGER) AS DOUBLE PRECISION)"
