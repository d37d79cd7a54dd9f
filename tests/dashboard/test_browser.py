"""The dashboard as a reader meets it: a real server, Chromium, and a small demo's real results."""

import csv
import io
import re
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

from phylosweep_store.console import run_query
from tests.dashboard.small_demo import small_demo
from tests.servers.browser import chromium, drawn, redrawn, serving, tab

__all__ = ["chromium", "tab"]

pytestmark = pytest.mark.slow

LUO = "study = 'demo-luo2010'"
NAMES = {"aic": "AIC", "bic": "BIC", "dt": "DT", "hlrt": "hLRT"}
SMALL = {
    "liu2023": (2, {"condition": ["standard"], "mispartitioned": ["0"]}),
    "luo2010": (3, {"simulation": ["I-4"], "model": ["HKY+I", "SYM"]}),
    "calibration": (2, {}),
}

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def db(tmp_path_factory):
    return small_demo(tmp_path_factory, SMALL, budget=0.08)


@pytest.fixture(scope="module")
def url(db):
    with serving(db) as address:
        yield address


def sql(db, query):
    return run_query(db, query).rows


def address(tab):
    return {name: value for name, [value] in parse_qs(urlsplit(tab.url).query).items()}


def follow(tab, role, name):
    redrawn(tab, tab.get_by_role(role, name=name, exact=True).click)
    assert not tab.get_by_test_id("stException").count()


def chart_texts(tab):
    return tab.locator(".stVegaLiteChart").first.locator(".mark-text.role-mark text")


def downloaded(tab, label):
    with tab.expect_download() as download:
        tab.get_by_role("button", name=label).click()
    return download.value.path().read_text()


def test_from_the_findings_through_a_filter_to_one_alignment(tab, url, db):
    def accuracies(where):
        query = f"""SELECT criterion, avg(correct), count(*) FROM model_selections
            WHERE {LUO} AND {where} GROUP BY criterion ORDER BY criterion"""
        return sql(db, query)

    def written(where):
        return [re.compile(rf"^{rate:.0%} \(.*n = {n}$") for _, rate, n in accuracies(where)]

    tab.goto(f"{url}/?study=demo-luo2010")
    main = drawn(tab).get_by_test_id("stMain")
    expect(tab.get_by_test_id("stMetricValue")).to_have_text(["6", "0", "0", "0"])
    for criterion, rate, _ in accuracies("TRUE"):
        expect(main).to_contain_text(f"{NAMES[criterion]} in {rate:.0%} (")

    follow(tab, "link", "Agreement")
    follow(tab, "tab", "Accuracy")
    expect(chart_texts(tab)).to_have_text(written("TRUE"))
    tab.get_by_test_id("stMultiSelect").locator("input").click()
    follow(tab, "option", "SYM")
    expect(chart_texts(tab)).to_have_text(written("true_model = 'SYM'"))
    assert address(tab) == {"study": "demo-luo2010", "view": "Accuracy", "only.model": "SYM"}
    tab.reload()
    expect(chart_texts(drawn(tab))).to_have_text(written("true_model = 'SYM'"))
    tab.get_by_role("button", name="Query").first.click()
    assert sql(db, tab.get_by_test_id("stPopoverBody").locator("code").last.inner_text())
    tab.keyboard.press("Escape")

    follow(tab, "link", "Bias")
    expect(main).to_contain_text("Do the criteria choose too little")
    expect(main).to_contain_text("3 tasks done")
    follow(tab, "link", "Agreement")
    follow(tab, "tab", "True and selected")
    chart_texts(tab).first.click(force=True)
    tab.wait_for_url("**/dataset?*")
    number = address(tab)["dataset_id"]
    query = f"SELECT true_model, n_taxa, n_sites FROM study_datasets WHERE dataset_id = {number}"
    [(truth, n_taxa, n_sites)] = sql(db, query)
    assert truth == "SYM"
    records = downloaded(tab, "Download the alignment").split(">")[1:]
    assert [len("".join(x.splitlines()[1:])) for x in records] == [n_sites] * n_taxa


def test_a_sorted_tables_row_opens_its_own_dataset(tab, url, db):
    tab.goto(f"{url}/bias?study=demo-liu2023")
    query = "SELECT count(*) FROM aic_bias"
    dots = drawn(tab).locator(".stVegaLiteChart").nth(1).locator(".mark-symbol.role-mark path")
    expect(dots).to_have_count(sql(db, query)[0][0])

    tab.goto(f"{url}/agreement?study=demo-luo2010&view=Datasets&only.model=SYM")
    grid = drawn(tab).locator(".dvn-scroller")
    for first in ("replicate 1", "replicate 3"):  # Ascending, and then descending.
        grid.click(position={"x": 30, "y": 17}, delay=50)
        expect(tab.get_by_test_id("glide-cell-0-0")).to_have_text(first)
        tab.wait_for_timeout(600)  # Or the next would be a double click.
    grid.click(position={"x": 30, "y": 52}, delay=50)
    tab.wait_for_url("**/dataset?*")
    query = f"SELECT dataset_id FROM study_datasets WHERE {LUO} AND true_model = 'SYM'"
    assert sql(db, f"{query} AND replicate = 3") == [(int(address(tab)["dataset_id"]),)]


def test_from_calibration_to_a_clades_dataset_and_a_query(tab, url, db):
    tab.goto(f"{url}/calibration?study=demo-calibration")
    [[n]] = sql(db, "SELECT sum(n) FROM support_calibration WHERE method = 'jackknife'")
    expect(drawn(tab).locator(".stVegaLiteChart").first).to_contain_text(f"Jackknife{n} clades")
    follow(tab, "tab", "Method against method")
    tab.locator(".mark-symbol.role-mark path").first.click(force=True)
    tab.wait_for_url("**/dataset?*")
    query = (
        f"SELECT DISTINCT study FROM support_runs WHERE dataset_id = {address(tab)['dataset_id']}"
    )
    assert sql(db, query) == [("demo-calibration",)]

    drawn(tab).get_by_role("link", name="SQL", exact=True).click()
    query = "SELECT condition, criterion, n FROM criterion_accuracy ORDER BY 1, 2"
    tab.get_by_role("textbox", name="Query").fill(query)
    follow(tab, "button", "Run")
    _, *rows = csv.reader(io.StringIO(downloaded(tab, "Download as CSV")))
    assert rows == [list(map(str, row)) for row in sql(db, query)] != []


def test_from_the_first_screen_to_each_question(tab, url, db):
    tab.emulate_media(color_scheme="dark")
    tab.goto(url)
    listed = drawn(tab).get_by_test_id("stExpander")
    for [question] in sql(db, "SELECT description FROM studies"):
        expect(listed.get_by_text(question)).to_be_visible()
    redrawn(tab, listed.get_by_role("link", name="Bias").nth(1).click)
    assert address(tab) == {"study": "demo-liu2023"}

    follow(tab, "link", "Calibration")
    main = tab.get_by_test_id("stMain")
    expect(main).to_contain_text('"demo-liu2023" has nothing for this page')
    assert address(tab) == {"study": "demo-calibration"}
    blue = main.locator('.marks [fill="#0072B2"]').first
    expect(blue).to_have_css("fill", "rgb(61, 125, 255)")
