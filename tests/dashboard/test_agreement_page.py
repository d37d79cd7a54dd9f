import pytest

from phylosweep_dashboard.catalogue import AGREEMENT, BIAS, PAGES
from phylosweep_store.deleting import delete_study
from phylosweep_store.studies import register_study
from tests.dashboard.pages import Walk, counts, drawn, markdown, sections
from tests.store.generated import analysis, condition, run, study, values

NAMES = {"aic": "AIC", "aicc": "AICc", "bic": "BIC", "hlrt": "hLRT"}


def expected(store, query):
    return {NAMES[label]: pytest.approx(tuple(rest)) for label, *rest in values(store, query)}


def shown(rows):
    return {row.label.split()[0]: (row.value, row.n) for row in rows.itertuples()}


def test_a_simulated_study_shows_what_sql_finds(sweep, visit):
    store, only = sweep.store, {"frequencies": ["ml"]}
    page, bias = (Walk(store, each, "simulated", only) for each in (AGREEMENT, BIAS))
    where = "WHERE study = 'simulated' AND factors ->> 'frequencies' = 'ml'"
    ((unconverged,),) = values(
        store, f"SELECT count(DISTINCT dataset_id) FROM model_selections {where} AND NOT converged"
    )
    opened = visit(store, study="simulated", **{"only.frequencies": "ml"})
    assert drawn(opened, "matrix").equals(page["matrix"])
    assert counts(opened) == [33, 3, 0, unconverged]

    def rate(hit, only="TRUE"):
        measures = f"avg(CAST({hit} AS INTEGER)), count({hit})"
        query = f"SELECT criterion, {measures} FROM model_selections {where}"
        return expected(store, f"{query} AND {only} GROUP BY criterion")

    def panel(key, title):
        rows = bias[key]
        return shown(rows[rows.panel.str.split("  ").str[0] == title])

    accuracy = page["accuracy"]
    assert shown(accuracy) == rate("correct")
    assert ((accuracy.low < accuracy.value) & (accuracy.value < accuracy.high)).all()
    assert panel("wrong_choices", "Too rich") == rate("verdict = 'too_rich'")
    for title, model in (("Equal rates", "JC"), ("+I", "K80+I"), ("+G", "HKY+G4")):
        assert panel("recoveries", title) == rate("correct", f"true_model = '{model}'")
    levels = page["accuracy_by_level"]
    jc = levels[levels.level == "JC"].assign(label=levels.name)
    assert shown(jc) == rate("correct", "true_model = 'JC'")
    rich = bias["wrong_by_true_parameters"]
    rich = rich[(rich.level == "2") & rich.panel.str.startswith("Too rich")]
    assert shown(rich.assign(label=rich.name)) == rate(
        "verdict = 'too_rich'", "true_model = 'K80+I'"
    )
    kinds = bias["chosen_rate_category"].query("level == '+G'").assign(label=lambda x: x.name)
    assert shown(kinds[:-1]) == rate("rate_category = '+G'")
    assert kinds.set_index("name").value["True models"] == pytest.approx(1 / 3)
    levels = page["precision_by_level"].query("level == 'JC'").assign(label=lambda x: x.name)
    query = f"SELECT criterion, distinct_models, n FROM criterion_accuracy {where}"
    assert shown(levels) == expected(store, f"{query} AND true_model = 'JC'")
    query = f"SELECT criterion, avg(distinct_models), sum(n) FROM criterion_accuracy {where}"
    assert shown(page["precision"]) == expected(store, f"{query} GROUP BY criterion")

    cells = page["matrix"].set_index(["x", "y"])
    gains = page["differences"].set_index("label").value
    pairs = """criterion_a, criterion_b, avg(CAST(same_model AS INTEGER)), count(same_model),
        avg(difference)"""
    for a, b, same, n, gain in values(
        store, f"SELECT {pairs} FROM task_pairs {where} GROUP BY 1, 2"
    ):
        a, b = NAMES[a], NAMES[b]
        for cell in (cells.loc[a, b], cells.loc[b, a]):
            assert (cell["rate"], cell["size"]) == (f"{same:.0%}", f"n = {n}")
        pair = " minus ".join((a, b) if gain >= 0 else (b, a))
        assert gains[pair] == pytest.approx(abs(gain))
    query = f"SELECT 1.0 * sum(n_datasets) / sum(n) FROM criterion_concordance {where}"
    shares = [share for (share,) in values(store, f"{query} GROUP BY n_models")]
    assert list(page["concordance"].value) == pytest.approx(shares)


def test_each_true_model_is_set_against_the_selected_ones(sweep):
    only = {"frequencies": ["ml"]}
    cells = Walk(sweep.store, AGREEMENT, "simulated", only, criterion="BIC")["confusion"]
    query = """SELECT true_model, selected_model, count(*) / 11.0, min(dataset_id)
        FROM model_selections
        WHERE study = 'simulated' AND criterion = 'bic' AND factors ->> 'frequencies' = 'ml'
        GROUP BY 1, 2"""
    assert {
        (x.truth, x.selected_model): (pytest.approx(x.share), x.dataset_id, x.correct)
        for x in cells.itertuples()
    } == {
        (f"{truth}  (n = 11)", chosen): (share, example, truth == chosen)
        for truth, chosen, share, example in values(sweep.store, query)
    }


def test_datasets_can_be_narrowed_to_the_odd_ones(sweep):
    tasks = [x for x in sweep.tasks if x.study == "simulated"]
    done = [list(x.chosen.values()) for x in tasks if not x.failed]
    for where, n in {
        "All": len(tasks),
        "The criteria disagree": sum(len({x.selected_model for x in y} - {None}) > 1 for y in done),
        "A criterion is wrong": sum(any(x.correct is False for x in y) for y in done),
    }.items():
        table = Walk(sweep.store, AGREEMENT, "simulated", where=where).named("datasets")
        assert len(table.rows) == len(table.dataset_ids) == n > 0


def test_filters_and_the_study_go_into_the_address(sweep, visit):
    page = visit(sweep.store, study="searches", view="By factor")
    page.selectbox(key="study").select("simulated").run()
    page.multiselect(key="only.model").select("JC").run()
    assert counts(page)[:3] == [22, 2, 0]
    assert set(drawn(page, "accuracy_by_level").level) == {"ml", "counted"}
    assert page.query_params["study"] in ("simulated", ["simulated"])
    assert page.query_params["only.model"] in ("JC", ["JC"])
    assert "only.model" not in page.multiselect(key="only.model").unselect("JC").run().query_params
    assert counts(page)[0] == 66


def test_real_loci_have_a_table_and_no_accuracy(sweep):
    page = Walk(sweep.store, AGREEMENT, "real")
    assert "Accuracy" not in page.tabs
    loci = page["loci"].assign(id=page.named("loci").dataset_ids).set_index("Locus")
    assert len(loci) == 9
    assert loci.BIC["gene3"] == "failed"
    query = "SELECT dataset, dataset_id, criterion, selected_model FROM model_selections"
    for locus, number, criterion, model in values(sweep.store, f"{query} WHERE study = 'real'"):
        assert list(loci.loc[locus, [NAMES[criterion], "id"]]) == [model or "no choice", number]


def test_a_heuristic_is_compared_and_analyses_stay_apart(sweep):
    page = Walk(sweep.store, AGREEMENT, "searches", analysis="sms")
    assert list(page["accuracy"].label) == ["BIC"]
    ((_, row),) = page["heuristic"].iterrows()
    query = """SELECT same_model, 1 - heuristic_cpu_seconds / exhaustive_cpu_seconds
        FROM heuristic_comparison WHERE status = 'selected' ORDER BY 2"""
    same, saved = zip(*values(sweep.store, query), strict=True)
    assert row["n"] == len(same) == 19
    assert row["Same model"].startswith(f"{sum(same) / 19:.0%} (")
    assert row["Time saved"].startswith(f"{saved[9]:.0%} (")
    assert row["Fits made"] == "3.0 (3.0 to 3.0) of 5"


def test_an_empty_store_or_study_says_what_to_run_until_results_arrive(store, visit):
    page = visit(store)
    assert page.code[0].value == f"phylosweep demo --db {store.location}"
    plan = study(condition(analysis(n_tasks=1), model="JC"))
    register_study(store, plan)
    assert page.run().code[0].value.startswith("phylosweep run ")
    assert (counts(page), sections(page)) == ([0, 0, 1, 0], [])
    run(store, plan)
    assert not page.run().exception
    assert (counts(page)[:3], sections(page)) == ([1, 0, 0], ["Do the criteria agree?"])


def test_a_filter_keeps_the_rows_that_were_read_and_refresh_reads_again(store, visit):
    def grow(n):
        run(store, study(*(condition(analysis(n_tasks=n), model=x) for x in ("JC", "F81"))))

    grow(2)
    page = visit(store)
    grow(3)
    assert counts(page.multiselect(key="only.model").select("JC").run())[0] == 2
    assert counts(page.sidebar.button[0].click().run())[0] == 3


def test_archives_are_listed_apart(store, visit):
    run(store, study(condition(analysis("old", n_tasks=3))))
    register_study(store, study(condition(analysis("new"))))
    page = visit(store, study="study@1")
    assert (page.selectbox(key="study").options, counts(page)[0]) == (["study@1"], 3)
    page.toggle(key="archives").set_value(False).run()
    assert (page.selectbox(key="study").options, counts(page)[0]) == (["study"], 0)


def test_archives_stay_listed_when_they_are_all_that_is_left(file_store, visit):
    run(file_store, study(condition(analysis("old", n_tasks=3))))
    register_study(file_store, study(condition(analysis("new"))))
    delete_study(file_store, "study")
    page = visit(file_store)
    page.toggle(key="archives").set_value(False).run()
    assert page.selectbox(key="study").options == ["study@1"]


def test_a_link_to_a_missing_study_or_store_says_so(store, visit, tmp_path):
    register_study(store, study(condition(analysis())))
    assert "not in this store" in visit(store, study="gone").warning[0].value
    assert "There is no store" in visit(tmp_path / "gone.db").text[0].value


def test_users_names_never_reach_markdown(file_store, visit):
    store = file_store
    odd = "![odd](a.png) a.b[0] ' :x"
    labelled = {"bic": "bic-key", odd: "other-key"}
    levels = [condition(analysis(x, odd, criteria=labelled), **{odd: x}) for x in (odd, "plain")]
    run(store, study(*levels, name=odd))
    page = visit(store, view="Accuracy")
    assert list(drawn(page, "accuracy").label) == ["BIC", odd]
    assert sum(odd in each.value for each in page.text) == 2
    assert "![odd" not in markdown(page)
    for each in PAGES[:3]:
        assert "![odd" not in Walk(store, each, odd).markdown
