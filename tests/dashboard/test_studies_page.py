import re

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from phylosweep_dashboard.blocks import Figure, Text
from phylosweep_dashboard.catalogue import AGREEMENT, BIAS, CALIBRATION, PAGES, STUDIES
from phylosweep_dashboard.sections.headlines import _leading
from phylosweep_store.queries.frames import written_out
from phylosweep_store.runs import start_run
from phylosweep_store.studies import register_study
from tests.dashboard.pages import Walk, counts
from tests.store.generated import analysis, condition, study, values


def findings(store, name, filters=None):
    blocks = Walk(store, STUDIES, name, filters).tab("Findings")
    return "\n".join(each.text for each in blocks if isinstance(each, Text))


def test_the_findings_are_those_of_sql(sweep, comparison, calibrated):
    query = """SELECT avg(CAST(correct AS INTEGER)) FROM model_selections
        WHERE study = 'simulated' AND criterion = 'bic'"""
    [[accuracy]] = values(sweep.store, query)
    assert f"BIC in {accuracy:.0%} (" in findings(sweep.store, "simulated")
    query = "SELECT min(agreement) FROM criterion_agreement WHERE study = 'real'"
    [[least]] = values(sweep.store, query)
    assert f"agreed least often, on {least:.0%} (" in findings(sweep.store, "real")
    assert "of 19 datasets, with 3.0 fits in place of 5" in findings(sweep.store, "searches")
    query = "SELECT model, avg(bias) FROM aic_bias GROUP BY model ORDER BY abs(avg(bias)) DESC"
    model, bias = values(comparison.store, query)[0]
    assert f"that of {model}, {bias:.1f} (" in findings(comparison.store, "compared")
    assert "bayes (MCMC) was not calibrated" in findings(calibrated.store, "supported")


def test_the_findings_name_ties_and_the_commonest_models(sweep):
    query = """SELECT selected_model, count(*) FROM model_selections
        WHERE study = 'real' AND criterion = 'bic' AND selected_model IS NOT NULL GROUP BY 1"""
    chosen = dict(map(tuple, values(sweep.store, query)))
    most, n = max(chosen.values()), sum(chosen.values())
    [said] = [x for x in findings(sweep.store, "real").splitlines() if x.startswith("BIC chose")]
    named = set(re.split(r"[ ;()]+", said)) & set(chosen)
    assert named == {model for model in chosen if chosen[model] == most}
    assert f"for {most / n:.0%} (" in said and said.endswith(f"of {n} datasets.")
    rows = pd.DataFrame({"name": list("abcd"), "two": [0.3, 0.1 + 0.2, 0.2, 0], "all": 1.0})
    assert _leading(rows, "two", "models") == "a (tied with b)"
    assert _leading(rows, "all", "models") == "a (tied with 3 other models)"


def test_the_findings_count_strong_clades_that_are_wrong(calibrated):
    query = """SELECT count(*), 1 - avg(CAST(correct AS INTEGER)) FROM (
            SELECT DISTINCT dataset_id, taxa, support, correct FROM clade_support
            WHERE study = 'supported' AND analysis = 'bayes' AND converged AND support >= 0.95
              AND correct IS NOT NULL AND condition IN (
                SELECT condition FROM condition_factors WHERE factor = 'prior' AND level = 'wrong'
              )
        ) c"""
    [[n, wrong]] = values(calibrated.store, query)
    said = findings(calibrated.store, "supported", {"prior": ["wrong"]})
    assert f"Of the {n} with 95% support or more, {wrong:.0%} (" in said
    assert "did not converge are left out" in said


def test_design_failures_and_cost(sweep, visit):
    assert counts(visit(sweep.store, STUDIES, study="real"))[:3] == [8, 1, 0]
    page = Walk(sweep.store, STUDIES, "simulated", {"model": ["JC"]})
    assert page["factors"].Levels.tolist() == ["JC, K80+I, HKY+G4", "ml, counted"]
    assert page["failures"][["Tasks", "Reason"]].to_numpy().tolist() == [[2, "ragged"]]
    tasks = [x for x in sweep.tasks if x.factors.get("model") == "JC" and not x.failed]
    seconds = sum(x.result.fit_set.cpu_seconds for x in tasks)
    found = page["costs"].loc[0, ["Results", "Fits", "CPU hours"]]
    assert list(found) == pytest.approx([22, 110, seconds / 3600])
    assert page["studies"].set_index("Study").Done["real"] == 8


def test_a_study_that_has_only_begun_shows_its_progress_and_provenance(store, visit):
    registration = register_study(store, study(condition(analysis())))
    start_run(store, registration.study_id, definition="", workers=3)
    page = visit(store, STUDIES, view="Provenance")
    assert (counts(page), len(page.get("progress"))) == ([0, 0, 2, 0], 1)
    runs, versions = (each.value for each in page.dataframe)
    assert list(runs.Workers) == [3]
    assert "numpy" in set(versions.Software)
    for each in PAGES[:3]:
        assert not any(isinstance(x, Figure) for x in Walk(store, each, "study").blocks)


def test_every_chart_is_valid_and_its_query_runs(sweep, comparison, calibrated, backend):
    for fixture, page, name, filters in (
        (sweep, AGREEMENT, "simulated", {"model": ["JC", "K80+I"]}),
        (sweep, BIAS, "simulated", {}),
        (comparison, BIAS, "compared", {}),
        (calibrated, CALIBRATION, "supported", {"model": ["JC"]}),
    ):
        charts = [
            x for x in Walk(fixture.store, page, name, filters).blocks if isinstance(x, Figure)
        ]
        assert charts and all(each.sql for each in charts)
        for query in {query for each in charts for query in each.sql}:
            assert values(fixture.store, query)
        for each in charts if backend == "sqlite" else ():
            each.chart.to_dict(validate=True)


@given(text=st.text(st.sampled_from("a':(%\\\n -é")))
def test_text_is_written_into_a_query_as_it_is(sweep, text):
    query = written_out("SELECT :text, :other, (\n1\n)", {"text": f"{text}:other", "other": None})
    assert list(values(sweep.store, query)[0]) == [f"{text}:other", None, 1]
