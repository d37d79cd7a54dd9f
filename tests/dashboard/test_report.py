import csv
import errno
import re
from dataclasses import replace
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

import altair as alt
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import phylosweep
from phylosweep import PhylosweepError
from phylosweep.serving.supplies import ENGINE
from phylosweep_dashboard import catalogue
from phylosweep_dashboard.report import contents, drawing, methods, writing
from phylosweep_dashboard.sections import errors
from phylosweep_dashboard.supplied import supply
from phylosweep_store.database import open_reader
from phylosweep_store.queries import materials, spread
from phylosweep_store.queries.frames import Remembering
from tests.dashboard.small_demo import small_demo
from tests.servers.browser import chromium, tab
from tests.store.generated import CRITERIA, analysis, condition, rows, run, study
from tests.sweep.samples import write_alignment

__all__ = ["chromium", "tab"]

pytestmark = pytest.mark.usefixtures("folder")

ODD = "</script><img src=x onerror=alert(1)>"
SMALL = {
    "liu2023": (2, {"condition": ["standard"], "mispartitioned": ["0", "0.5"]}),
    "luo2010": (2, {"simulation": ["I-2", "I-4"], "model": ["K80", "HKY+G4"]}),
    "luo2010-codon": (1, {"theta": ["0.4"], "model": ["JC"]}),
    "lefort2017": (1, {"alphabet": ["dna"]}),
    "simmons2004": (1, {"guide": ["parsimony"], "order": ["B"]}),
}


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    return small_demo(tmp_path_factory, SMALL, budget=0.005)


@pytest.fixture
def odd(store, keep_sections):
    """A study whose every name is markup, a path or a formula, with a few of its sections."""
    criteria = {f"={ODD}": CRITERIA["bic"], "aic": CRITERIA["aic"]}
    conditions = [
        condition(analysis(level, n_tasks=3, criteria=criteria), **{f"<b>{ODD}": level})
        for level in ("=1+1", f"\x01]]>{ODD}")
    ]
    run(store, replace(study(*conditions, name=f"../{ODD}"), description=f"![x](y) {ODD}"))
    keep_sections("Findings", "Design", "Agreement", "Dissimilarity")
    return store


@pytest.fixture
def keep_sections(monkeypatch):
    """Leaves out the sections that a test has no use for, to save time."""

    def keep(*titles):
        pages = [
            replace(page, sections=tuple(x for x in page.sections if x.title in titles))
            for page in catalogue.PAGES
        ]
        monkeypatch.setattr(contents, "PAGES", pages)

    return keep


def read_csv(path):
    with path.open(newline="", encoding="utf-8") as stream:
        return list(csv.DictReader(stream))


def test_the_demo_has_each_counterpart_that_the_docs_name(demo, keep_sections):
    page = (Path(__file__).parents[2] / "docs" / "reports.md").read_text()
    listed = re.findall(r"^\| [^|]+ \| [^|]+ \| `(\S+)` \| ([^|]+) \| (.+) \|$", page, re.M)
    assert len(listed) == len(re.findall(r"^\| (Luo|Lefort|Liu|Simmons),", page, re.M)) > 20
    supply(ENGINE)
    store = Remembering.of(open_reader(demo))
    found = set()
    for preset in SMALL:
        keep_sections(*(title for each, title, _ in listed if each == preset))
        walk = contents.Walk(store, f"demo-{preset}", {}, {"by": "strategy"})
        for passage in walk.passages(variants=True):
            blocks = (block for each in (passage, *passage.variants) for block in each.blocks)
            found |= {(preset, passage.title, getattr(block, "name", None)) for block in blocks}
    wanted = {(p, title, x) for p, title, names in listed for x in re.findall("`(.*?)`", names)}
    assert wanted - found == set()


def test_a_report_opens_offline_and_names_stay_text(odd, folder, tab):
    page = phylosweep.report(db=odd.location).resolve()
    assert [each.name for each in folder.iterdir() if ".db" not in each.name] == ["report"]
    requests, complaints = [], []
    tab.on("request", lambda request: requests.append(request.url))
    tab.on("console", lambda message: complaints.append(message.text))
    tab.goto(page.as_uri())
    assert [x for x in requests if not x.startswith("data:")] == [page.as_uri()]
    assert complaints == []
    assert tab.inner_text("h1") == f"../{ODD}"
    assert tab.inner_text(".lead") == f"![x](y) {ODD}"
    assert tab.locator("script, [onerror]").count() == 0
    drawings = list(page.parent.glob("*/figures/*.svg"))
    assert tab.evaluate("[...document.images].map(x => x.naturalWidth > 300)") == [True] * 3
    assert len(drawings) == 3
    for link in tab.evaluate("[...document.links].map(x => x.getAttribute('href'))"):
        is_anchor = link.startswith("#") and tab.locator(f"[id='{link[1:]}']").count() == 1
        assert is_anchor or (page.parent / link).is_file(), link
    for each in drawings:
        assert each.with_suffix(".pdf").read_bytes().startswith(b"%PDF")
        tags = {x.tag.rpartition("}")[2] for x in ElementTree.parse(each).iter()}
        assert not tags & {"script", "img", "image", "a"}
    [matrix] = page.parent.glob("*/figures/matrix.svg")
    assert any("=</script>" in text for text in ElementTree.parse(matrix).getroot().itertext())
    [(mean,)] = map(dict.values, rows(odd, "SELECT avg(agreement) FROM criterion_agreement"))
    assert float(read_csv(matrix.with_suffix(".csv"))[0]["agreement"]) == pytest.approx(mean)
    [table] = page.parent.glob("*/tables/concordance_by_level.csv")
    assert read_csv(table)[0]["Level"] == "'=1+1"


def test_a_report_destroys_nothing_and_leaves_nothing_half_made(odd, folder, monkeypatch):
    Path("full").mkdir()
    Path("full/mine").write_text("mine")
    Path("old.html").write_text("old")
    Path("empty").mkdir()
    before = set(folder.rglob("*"))

    def fail(figure):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(drawing, "svg", fail)
        for out in ("full", "full/mine", "old.html", "new", "empty", "no/such"):
            with pytest.raises(PhylosweepError, match=r"exists already|cannot be written"):
                phylosweep.report(db=odd.location, output=out)
    assert set(folder.rglob("*")) == before and Path("old.html").read_text() == "old"
    monkeypatch.setattr(drawing, "svg", lambda figure: "<svg/>")
    phylosweep.report(db=odd.location, output="old.html")
    assert set(folder.rglob("*")) == before
    assert re.findall('href="(?!#|data:)', Path("old.html").read_text()) == []


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("demo-luo201", "demo-luo2010"),
        ("--only model=K80", "name the study"),
        ("demo-luo2010 --only model=K8", "K80"),
        ("demo-luo2010-codon --choose colour=red", 'no choice "colour"'),
    ],
)
def test_bad_arguments_are_explained(demo, command, arguments, message):
    finished = command(f"report {arguments} --db {demo}")
    assert finished.status == 2 and message in finished.err
    assert not Path("report").exists()


def test_the_methods_say_what_was_run_and_cite_only_that(demo):
    store = open_reader(demo)
    luo = methods.describe(store, "demo-luo2010", {"simulation": ["I-4"]})
    for fact in ("4 DNA alignments of 30 taxa and 1,000 sites", "56 models", "simulation = I-4"):
        assert fact in luo.paragraph
    assert "seed 2010" in luo.paragraph and f"NumPy {np.__version__}" in luo.paragraph
    authors = [each.split()[0] for each in luo.references]
    assert authors == ["Akaike", "Luo", "Minin", "Posada", "Saitou", "Schwarz", "Yang"]
    for preset in SMALL:
        described = methods.describe(store, f"demo-{preset}", {})
        years = re.findall(r"([A-Z]\w+)(?: et al\.| & \w+)? \(?(\d{4})[);]", described.paragraph)
        listed = re.findall(r"^(\w+) .*?\((\d{4})\)", "\n".join(described.references), re.M)
        assert set(years) == set(listed), preset


def test_the_methods_count_failures_and_unconverged_tasks(sweep):
    tasks = [each for each in sweep.tasks if each.study == "simulated"]
    done = [each for each in tasks if not each.failed]
    n_unconverged = sum(
        any(x.selected_model and not x.converged for x in each.chosen.values()) for each in done
    )
    paragraph = methods.describe(sweep.store, "simulated", {}).paragraph
    counts = f"{len(done)} finished and {len(tasks) - len(done)} failed; {n_unconverged} rested"
    assert counts in paragraph and f"seed {2**70}" in paragraph


def test_a_report_on_loci_counts_the_models_that_were_fitted_and_shades_disputes():
    write_alignment("locus.fa", "K80{1.6}+G4{2}", n_sites=150, seed=1)
    found = phylosweep.select(["locus.fa"], db="loci.db", workers=1)
    page = phylosweep.report(output="loci.html", db="loci.db").read_text()
    assert f"fitted with {len(found.fits)} models" in page and "amino-acid" not in page
    chosen = found.selections.set_index("criterion")["selected_model"]
    assert page.count("<td class=shaded>") == (chosen != chosen["bic"]).sum() > 0


def test_the_methods_name_the_default_model_of_support():
    phylosweep.support(write_alignment("a.fa"), method="ml-bootstrap", replicates=1, db="s.db")
    paragraph = methods.describe(open_reader("s.db"), "support", {}).paragraph
    assert "under GTR+G4" in paragraph and "Yang 1994" in paragraph and "amino" not in paragraph


def test_a_study_of_the_users_own_matrix_has_a_report(keep_sections):
    Path("mine.dat").write_text("1 " * 190 + "0.05 " * 20)
    Path("own.toml").write_text(
        'name = "own"\n[data]\ntree = "yule"\ntaxa = 5\nheight = 0.3\nsites = 80\n'
        'matrices = ["mine.dat"]\nmodel = "mine.dat"\n'
        '[analyses.select]\nmatrices = ["mine.dat"]\nmodels = "mine.dat,LG"\ncriteria = ["bic"]\n'
    )
    phylosweep.run("own.toml", workers=1)
    assert phylosweep.summary("own")["recoveries"]["true_category"].size == 1
    keep_sections("True and selected")
    assert "True against selected model" in phylosweep.report(output="own.html").read_text()


def test_protein_matrices_are_cited_by_whole_name():
    assert list(methods._matrices("LG+G4 Q.pfam+F GTR ABC")) == ["LG", "Q.pfam"]


def test_charts_for_a_notebook(demo, keep_sections):
    keep_sections("Data", "Percentiles", "Models and BIC")
    charts = phylosweep.charts("demo-liu2023", db=demo, estimate="Frequency of G", block="two")
    assert "percentiles" in repr(charts) and "two" in charts.choices["block"]
    query = """SELECT mispartitioned, freq_g FROM (
        SELECT factors ->> 'mispartitioned' AS mispartitioned, * FROM fit_components
    ) WHERE model = 'P-UEL' AND true_block = 'two'"""
    estimates = phylosweep.sql(query, db=demo).groupby("mispartitioned")["freq_g"]
    drawn = charts["percentiles"].data.query("name == 'P-UEL'").set_index("level")
    assert drawn["p25"].to_dict() == pytest.approx(estimates.quantile(0.25).to_dict())
    assert drawn["truth"].tolist() == pytest.approx([0.37, 0.37])
    means = phylosweep.sql("SELECT mean_bic FROM aic_bias", db=demo)["mean_bic"]
    assert sorted(charts["mean_bic"].data["value"]) == pytest.approx(sorted(means))
    # Liu et al.'s Table 3, with 13 branches for eight taxa.
    assert list(charts.tables["fitted_models"]["Free parameters"]) == ["30", "42", "43", "35"]
    for name in ("percentiles", "generating_tree"):
        charts[name].to_dict(validate=True)
    with pytest.raises(PhylosweepError, match="mean_bic"):
        charts["mean_bics"]
    assert charts.get("nothing") is None


def test_a_report_says_what_it_leaves_out(demo, keep_sections, monkeypatch):
    keep_sections("Estimates", "True and selected", "Trees")
    monkeypatch.setattr(contents, "_MOST_OPTIONS", 1)
    monkeypatch.setattr(errors, "_MOST_TASKS", 1)
    page = phylosweep.report("demo-luo2010", output="luo.html", db=demo).read_text()
    assert "Only the first 1 of the 4 options of Criterion" in page
    assert "Only the first 2 replicates of each condition" in page
    monkeypatch.setattr(materials, "unjudged_runs", partial(materials.unjudged_runs, most=1))
    page = phylosweep.report("demo-simmons2004", output="simmons.html", db=demo).read_text()
    assert "These are 1 of 2 trees" in page


def test_the_tests_on_the_page_are_those_of_summary(sweep, keep_sections):
    keep_sections("Tests", "Recoveries")
    options = {"db": sweep.store.location, "only": {"frequencies": "ml"}}
    tables = phylosweep.charts("simulated", **options).tables
    summary = phylosweep.summary("simulated", tests=True, **options)
    assert list(tables["lsd"]["P"]) == pytest.approx(list(summary["lsd"]["p_value"]), nan_ok=True)
    overall = tables["homogeneity"].query("Criteria == 'All'")
    assert list(overall["Chi-square"]) == pytest.approx(list(summary["homogeneity"]["statistic"]))


def test_a_name_cannot_end_a_notebooks_script(odd):
    chart = phylosweep.charts(f"../{ODD}", db=odd.location)["matrix"]
    assert isinstance(chart, alt.LayerChart)
    assert "onerror" in chart.to_html() and "</script><img" not in chart.to_html()


def test_the_queries_of_fits_and_trees_run_on_both_databases(comparison, calibrated):
    store, name = comparison.store, comparison.tasks[0].study
    known = spread.estimated(store, name).query("freq_a == True").iloc[0]
    found = spread.percentiles(store, name, None, "moved", "freq_a", known["true_block"])
    assert len(found) and (found["p5"] <= found["p50"]).all() and (found["n"] > 1).all()
    assert len(materials.fitted_models(store, name)) and len(materials.true_trees(store, name))
    store, name = calibrated.store, rows(calibrated.store, "SELECT name FROM studies")[0]["name"]
    expected = rows(store, "SELECT count(*) AS n FROM support_runs WHERE reference IS NULL")[0]["n"]
    assert materials.unjudged_runs(store, name).empty == (expected == 0)


@given(st.lists(st.text(max_size=6) | st.sampled_from(["a", "A", "a-2", ".."]), max_size=8))
def test_names_are_safe_for_files_and_never_repeat(words):
    names = contents.Names()
    given = [names.new(word) for word in words]
    assert len(set(given)) == len(given)
    assert all(re.fullmatch(r"[a-z0-9_][a-z0-9_-]*", name) for name in given)


def test_cells_are_written_as_the_pages_write_them():
    [row] = writing._values(pd.DataFrame({"a": [12345], "b": np.nan, "c": 0.01234, "d": True}))
    assert list(map(writing._cell, row, ["%,d", "%.2f", "%.2g", None])) == [
        "12,345", "", "0.012", "yes",
    ]  # fmt: skip
