import pytest
from scipy import stats

from phylosweep_dashboard.catalogue import BIAS
from phylosweep_store.studies import register_study
from tests.dashboard.pages import counts, drawn, markdown, sections
from tests.store import compared
from tests.store.generated import condition, study, values

SCORES, PREFERENCES, CHOICES, TREES, ESTIMATES, EDGES = (
    "Does AIC estimate the rEKL?",
    "Which model does each criterion prefer?",
    "How good are the criteria's choices?",
    "How good is each model's tree?",
    "How good are each model's estimates?",
    "How many edges are short?",
)
PLACE = "factors ->> 'edges', factors ->> 'moved'"


def shown(rows, *columns):
    """By panel, level and series."""
    keys = zip(rows.panel.str.split("  ").str[0], rows.level, rows.name, strict=True)
    return dict(zip(keys, map(tuple, rows[list(columns)].to_numpy()), strict=True))


def expected(store, query):
    return {row[:3]: pytest.approx(row[3:]) for row in values(store, query)}


def test_a_comparison_shows_what_sql_finds(comparison, visit):
    store, page = comparison.store, visit(comparison.store, BIAS)
    assert sections(page) == [SCORES, PREFERENCES, CHOICES, TREES, ESTIMATES, EDGES]
    assert "within a family" in page.warning[0].value
    done = [task for task in comparison.tasks if not task.failed]
    assert counts(page) == [84, 12, 0, sum(not all(x.converged for x in t.fits) for t in done)]

    bias = drawn(page, "bias")
    bias["mcse"] = (bias.high - bias.value) / stats.t.ppf(0.975, bias.n - 1)
    query = f"SELECT {PLACE}, model, n, bias, mcse FROM aic_bias"
    assert shown(bias, "n", "value", "mcse") == expected(store, query)
    scores = drawn(page, "scores")
    for quantity, value in (("rEKL", "rekl"), ("Mean AIC", "rekl - bias")):
        query = f"SELECT {PLACE}, model, {value} FROM aic_bias"
        assert shown(scores[scores.quantity == quantity], "value") == expected(store, query)

    query = f"""SELECT upper(criterion) || ', ' || ({PLACE.replace(",", "),")}, model, n, share
        FROM criterion_preferences WHERE scope = 'partition'"""
    assert shown(drawn(page, "preferences"), "n", "value") == expected(store, query)
    query = f"""SELECT {PLACE}, upper(criterion), rekl_excess
        FROM criterion_performance WHERE scope = 'partition'"""
    assert shown(drawn(page, "chosen_rekl_excess"), "value") == expected(store, query)
    for chart, column in (("branch_score",) * 2, ("short_edges", "n_short_edges")):
        query = f"""SELECT {PLACE}, model, avg({column}) FROM tree_accuracy
            WHERE analysis = 'compare' GROUP BY 1, 2, 3"""
        assert shown(drawn(page, f"model_{chart}"), "value") == expected(store, query)


def test_the_address_chooses_the_layout_and_the_scope(comparison, visit):
    page = visit(comparison.store, BIAS, across="edges", panels="(one panel)", scope="all")
    rows = drawn(page, "preferences")
    assert set(rows.level) == {"short", "long"}
    assert set(rows.panel) == {"Marginal AIC  (n = 7)"}
    assert any(each.value.startswith("No choice") and " AIC" in each.value for each in page.text)
    assert len(drawn(page, "chosen_branch_score")) == 2
    with pytest.raises(KeyError):
        drawn(page, "chosen_rekl_excess")


def test_chained_fits_are_shown_by_criterion(comparison, visit):
    page = visit(comparison.store, BIAS, analysis="trees")
    assert sections(page) == [TREES, ESTIMATES, EDGES]
    query = f"""SELECT {PLACE}, 'Chosen by ' || upper(criterion), avg(topology_recovered)
        FROM tree_accuracy WHERE analysis = 'trees' GROUP BY 1, 2, 3"""
    rows = drawn(page, "model_topology_recovery")
    assert shown(rows, "value") == expected(comparison.store, query)


def test_each_page_points_to_the_other(comparison, sweep, visit):
    for page, other in ((visit(comparison.store), "Bias"), (visit(sweep.store, BIAS), "Agreement")):
        assert "nothing for this page" in page.info[0].value
        (link,) = page.get("page_link")
        assert other in link.proto.label
        assert not sections(page)


def test_a_study_without_factors_from_no_results_to_one(store, visit):
    plan = study(condition(compared.compare(n_tasks=2)))
    register_study(store, plan)
    page = visit(store, BIAS)
    assert not sections(page)
    for failing in ((1, 2), (1,)):
        compared.run(store, plan, failing)
        assert not page.run().exception
    assert set(drawn(page, "bias").n) == {1}


def test_users_names_never_reach_markdown(store, visit):
    odd = "![odd](a.png) a.b[0] ' :x"
    families = {odd: "partition", "M": "mixture"}
    levels = [
        condition(compared.compare(x, odd, 3, families), **{odd: x, "other": y})
        for x in (odd, "plain")
        for y in (odd, "plain")
    ]
    compared.run(store, study(*levels, name=odd))
    page = visit(store, BIAS)
    assert odd in set(drawn(page, "model_branch_score").name)
    assert "![odd" not in markdown(page)
