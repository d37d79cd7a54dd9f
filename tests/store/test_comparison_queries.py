import math
from collections import defaultdict
from statistics import fmean, variance

import pandas as pd
import pytest

from phylosweep_store.queries import comparison as queries
from phylosweep_store.queries import pooled
from tests.store.test_comparison_views import quality

TABLES = [queries.aic_bias, queries.preferences, queries.performance, queries.trees]


def naive(comparison, row, measure):
    """n, mean and error. The levels of `edges` are the strata, and a dataset counts once."""
    strata = defaultdict(lambda: defaultdict(list))
    for task in comparison.tasks:
        wanted = task.analysis == row.analysis and not task.failed
        wanted &= getattr(row, "level", None) in (None, task.factors["moved"])
        if wanted and (value := measure(task)) is not None:
            strata[task.factors["edges"]][task.result.dataset.key].append(value)
    samples = [[fmean(each) for each in stratum.values()] for stratum in strata.values()]
    n = sum(map(len, samples))
    error = math.sqrt(sum(len(sample) * variance(sample) for sample in samples)) / n
    return n, pytest.approx((sum(map(sum, samples)) / n, error))


def of_fit(comparison, row, measure):
    def its_fit(task):
        if pd.isna(row.model):
            return next(fit for fit in task.fits if fit.details.criterion == row.criterion)
        return next(fit for fit in task.fits if fit.model == row.model)

    return naive(comparison, row, lambda task: measure(its_fit(task)))


def raw_bias(fit):
    return fit.details.rekl and fit.details.rekl - fit.scores["aic"].value


def bias(fit):
    return fit.details.rekl and raw_bias(fit) + fit.details.true_deviance - 9000


@pytest.mark.parametrize(("by", "n_levels"), [(None, 1), ("moved", 3)])
def test_bias_counts_a_shared_dataset_once(comparison, by, n_levels):
    rows = queries.aic_bias(comparison.store, "compared", by=by)
    assert len(rows) == 4 * n_levels
    assert rows["n"].max() == 14
    assert set(rows["n_failed"]) == {6 // n_levels}
    assert list(rows["rekl"] - rows["mean_aic"]) == pytest.approx(list(rows["raw_bias"]))
    for row in rows.itertuples():
        assert (row.n, (row.bias, row.mcse)) == of_fit(comparison, row, bias)
        assert (row.n, (row.raw_bias, row.raw_mcse)) == of_fit(comparison, row, raw_bias)


def test_trees_are_by_model_or_by_chained_criterion(comparison):
    rows = queries.trees(comparison.store, "compared")
    assert list(rows["criterion"].dropna()) == ["aic", "bic"]
    assert list(rows["model"].isna()) == [False] * 4 + [True] * 2
    for name, measure in {
        "topology_recovery": lambda fit: fit.details.rf_distance == 0,
        "rf_distance": lambda fit: fit.details.rf_distance,
        "branch_score": lambda fit: fit.details.branch_score,
    }.items():
        for _, row in rows.iterrows():
            assert (row.n, (row[name], row[f"{name}_mcse"])) == of_fit(comparison, row, measure)


def test_preferences(comparison):
    rows = queries.preferences(comparison.store, "compared")
    assert list(rows["n"] == 0) == [True] * 4 + [False] * 10
    for row in rows[4:].itertuples():

        def preferred(task, row=row):
            chosen = task.chosen[f"{row.criterion}:{row.scope}"].selected_model
            return chosen and chosen == row.model

        assert (row.n, (row.share, row.mcse)) == naive(comparison, row, preferred)


def test_performance(comparison):
    rows = queries.performance(comparison.store, "compared")
    assert list(rows["n"] == 0) == [True] + [False] * 4
    for _, row in rows[1:].iterrows():
        label = f"{row.criterion}:{row.scope}"
        for place, name in ((0, "rekl_excess"), (2, "branch_score")):
            n, expected = naive(comparison, row, lambda x, a=label, i=place: quality(x, a)[i])
            assert (row[name], row[f"{name}_mcse"]) == expected
        assert row.n == n


def test_errors_of_rates_frequencies_and_weights(comparison):
    def errors(fit, prefix):
        return [
            (vars(part.estimates)[name], vars(part.truth)[name])
            for part in fit.details.components
            for name in part.estimated
            if name.startswith(prefix)
        ]

    measures = {
        "rates": lambda fit: fmean(abs(math.log(a / b)) for a, b in errors(fit, "rate")),
        "frequencies": lambda fit: fmean(abs(a - b) for a, b in errors(fit, "freq")),
        "weights": lambda fit: fmean(abs(x.weight - 0.5) for x in fit.details.components),
    }
    rows = queries.measures(comparison.store, "compared", None, None, queries.ERRORS)
    rows = rows[rows["n"] > 0]
    assert len(rows) == 6 + 6 + 2
    for row in rows.itertuples():
        assert (row.n, (row.mean, row.mcse)) == of_fit(comparison, row, measures[row.measure])


@pytest.mark.parametrize("table", TABLES)
def test_a_table_that_does_not_apply_is_empty_with_the_same_columns(comparison, sweep, table):
    empty = table(sweep.store, "simulated", by="model")
    assert empty.empty
    assert list(empty) == list(table(comparison.store, "compared", by="moved"))


def test_selection_rates_do_not_apply_to_a_comparison(comparison):
    for table in (pooled.accuracy, pooled.agreement, pooled.concordance):
        assert table(comparison.store, "compared").empty
