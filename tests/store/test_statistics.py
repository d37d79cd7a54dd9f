from collections import Counter

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.formula.api import ols
from statsmodels.stats.anova import anova_lm
from statsmodels.stats.contingency_tables import Table
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import proportion_confint

from phylosweep_core.errors import PhylosweepError
from phylosweep_store.statistics.anova import randomised_block_anova
from phylosweep_store.statistics.criteria import compare_criteria, compare_recoveries
from phylosweep_store.statistics.heuristic import summarise_heuristic
from phylosweep_store.statistics.homogeneity import homogeneity
from tests.store.generated import CRITERIA, analysis, condition, rows, run, study, values

ML = {"frequencies": "ml"}


def random_table(n_treatments):
    table = np.random.default_rng(1).normal(size=(9, n_treatments)) + np.arange(n_treatments) / 2
    return pd.DataFrame(table, columns=list("abcd")[:n_treatments])


def test_anova_and_lsd_match_statsmodels():
    table = random_table(4)
    long = table.reset_index(names="block").melt("block", var_name="treatment")
    model = ols("value ~ C(treatment) + C(block)", long).fit()
    found = randomised_block_anova(table)
    np.testing.assert_allclose(
        found.table[["df", "sum_of_squares", "f", "p_value"]],
        anova_lm(model)[["df", "sum_sq", "F", "PR(>F)"]],
    )
    pairs = model.t_test_pairwise("C(treatment)").result_frame
    np.testing.assert_allclose(found.lsd.difference, -pairs["coef"])
    np.testing.assert_allclose(found.lsd.p_value, pairs["P>|t|"])
    np.testing.assert_allclose(
        found.lsd.least_significant, pairs["Conf. Int. Upp."] - pairs["coef"]
    )


def test_two_treatments_are_a_paired_t_test():
    table = random_table(2)
    found, expected = randomised_block_anova(table), stats.ttest_rel(table.a, table.b).pvalue
    assert [found.table.p_value[0], found.lsd.p_value[0]] == pytest.approx([expected] * 2)


def test_anova_names_what_it_leaves_out_and_finds_nothing_in_equal_columns():
    column = [0.1, 0.7, 0.3]
    table = pd.DataFrame(
        {"a": column, "b": column, "c": [0.1, 0.7, None], "d": np.nan}, list("xyz")
    )
    found = randomised_block_anova(table)
    assert found.omitted == ("d", "z")
    assert np.isnan(found.table.p_value[0])
    assert not found.lsd.significant.any()


def test_homogeneity_matches_statsmodels():
    counts = pd.DataFrame([[50, 9, 40, 0], [45, 30, 44, 0], [48, 28, 30, 0]], list("abc"))
    found = homogeneity(counts)

    def oracle(groups):
        test = Table(counts.loc[list(groups), :2].to_numpy()).test_nominal_association()
        return test.statistic, test.df, test.pvalue

    assert found.overall[1:4] == pytest.approx(oracle("abc"))
    expected = np.array([oracle(pair) for pair in ("ab", "ac", "bc")])
    np.testing.assert_allclose(found.pairs[["statistic", "df", "p_value"]], expected)
    rejected, adjusted, *_ = multipletests(expected[:, 2], method="bonferroni")
    np.testing.assert_allclose(found.pairs.adjusted_p_value, adjusted)
    assert list(found.pairs.significant) == list(rejected) == [True, True, False]


def test_a_criterion_that_recovers_nothing_is_not_called_alike():
    found = homogeneity(pd.DataFrame([[5, 9], [0, 0], [7, 2]]))
    assert list(found.pairs.p_value.isna()) == [True, False, True]


@pytest.mark.parametrize(
    ("measure", "query"),
    [
        ("accuracy", "SELECT avg(accuracy) FROM criterion_accuracy {} GROUP BY criterion"),
        (
            "dissimilarity",
            "SELECT 1 - avg(agreement) FROM criterion_agreement {} "
            "GROUP BY criterion_a, criterion_b",
        ),
    ],
)
def test_conditions_are_the_blocks(sweep, measure, query):
    found = compare_criteria(sweep.store, "simulated", measure, ML)
    expected = values(sweep.store, query.format("WHERE factors ->> 'frequencies' = 'ml'"))
    assert list(found.means["mean"]) == pytest.approx([mean for (mean,) in expected])
    assert set(found.means.n_blocks) == {3}


def test_precision_needs_equal_replicates(store):
    criteria = {name: CRITERIA[name] for name in ("aic", "bic")}
    sizes = {"JC": 6, "F81": 6, "HKY+G4": 7}
    run(
        store,
        study(
            *(condition(analysis(n_tasks=n, criteria=criteria), model=m) for m, n in sizes.items())
        ),
    )
    with pytest.raises(PhylosweepError, match="from 6 to 7"):
        compare_criteria(store, "study", "precision")
    found = compare_criteria(store, "study", "precision", {"model": ["JC", "F81"]})
    query = "SELECT avg(distinct_models) FROM criterion_accuracy WHERE n = 6 GROUP BY criterion"
    assert [(mean,) for mean in found.means["mean"]] == values(store, query)


@pytest.mark.parametrize(
    ("classification", "field"),
    [("rate_category", "rate_category"), ("parameter_count", "n_model_parameters")],
)
def test_recoveries_are_counted_by_category(sweep, classification, field):
    expected = Counter(
        (criterion, getattr(selection, field))
        for task in sweep.tasks
        if task.factors.get("frequencies") == "ml" and not task.failed
        for criterion, selection in task.chosen.items()
        if selection.correct
    )
    found = compare_recoveries(sweep.store, "simulated", classification, ML)
    assert Counter(found.counts.stack().to_dict()) == expected
    assert (found.overall.df, len(found.pairs)) == (6, 6)


@pytest.mark.parametrize(
    ("name", "message"),
    [("simulated", "share datasets"), ("searches", "Name the analysis"), ("real", "true model")],
)
def test_unsound_comparisons_are_refused(sweep, name, message):
    with pytest.raises(PhylosweepError, match=message):
        compare_criteria(sweep.store, name, "accuracy")
    with pytest.raises(PhylosweepError, match=message):
        compare_recoveries(sweep.store, name, "rate_category")


def test_heuristic_summary(sweep):
    (found,) = summarise_heuristic(sweep.store, "searches").itertuples()
    query = "SELECT * FROM heuristic_comparison WHERE status = 'selected'"
    each = pd.DataFrame(rows(sweep.store, query))
    assert (found.n, found.n_failed, found.heuristic_fits, found.exhaustive_fits) == (19, 1, 3, 5)
    assert found.n_unconverged == 19 - each.converged.sum()
    wilson = proportion_confint(each.same_model.sum(), 19, method="wilson")
    assert (found.same_model_low, found.same_model_high) == pytest.approx(wilson)
    losses = each.loss_per_taxon_per_site[each.same_model == 0]
    interval = stats.ttest_1samp(losses, 0).confidence_interval()
    assert (found.loss_low, found.loss_high) == pytest.approx(tuple(interval))
    ratios = sorted(each.exhaustive_cpu_seconds / each.heuristic_cpu_seconds)
    assert [found.speed_up_low, found.speed_up, found.speed_up_high] == ratios[4:15:5]
    assert summarise_heuristic(sweep.store, "real").empty
