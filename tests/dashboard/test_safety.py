"""The guards of a real server on loopback, as a browser and a plain client meet them."""

import csv
import http.client
from contextlib import closing
from pathlib import Path
from urllib.parse import urlencode, urlsplit

import pytest

from phylosweep.serving import PASSWORD_VARIABLE
from tests.dashboard.small import ODD_TAXA, ids, small_file
from tests.dashboard.test_serving import HANDSHAKE
from tests.servers.browser import chromium, drawn, serving, tab

__all__ = ["chromium", "small_file", "tab"]

pytestmark = pytest.mark.slow

PASSWORD = "a long pässword &="
PATHS = ["/", "/sql", "/media/any.csv", "/_stcore/health", "/_stcore/metrics", "/favicon.png"]


@pytest.fixture(scope="module")
def url(small_file):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(PASSWORD_VARIABLE, PASSWORD)
        patch.setenv("STREAMLIT_BROWSER_GATHER_USAGE_STATS", "true")
        with serving(small_file) as address:
            yield address


def ask(url, path, headers=None, password=None):
    body = None if password is None else urlencode({"password": password})
    with closing(http.client.HTTPConnection(urlsplit(url).netloc, timeout=20)) as connection:
        connection.request("POST" if body else "GET", path, body, headers or {})
        return connection.getresponse()


@pytest.fixture(scope="module")
def cookie(url):
    return {"Cookie": ask(url, "/", password=PASSWORD).headers["Set-Cookie"].partition(";")[0]}


def test_nothing_is_served_without_the_password(url, cookie):
    for headers in ({}, {"Cookie": cookie["Cookie"][:-1]}):
        assert {ask(url, path, headers).status for path in PATHS} == {401}
        assert ask(url, "/_stcore/stream", HANDSHAKE | headers).status == 403
    refused = ask(url, "/", password=PASSWORD[:-1])
    assert (refused.status, refused.headers["Set-Cookie"]) == (401, None)
    assert ask(url, "/", password="x" * 5000).status == 413
    assert ask(url, "/", cookie).status == 200
    assert ask(url, "/_stcore/stream", HANDSHAKE | cookie).status == 101


@pytest.mark.parametrize(
    "foreign",
    [
        {"Host": "other.invalid"},
        {"Host": "localhost.other.invalid"},
        {"Host": "["},
        {"Origin": "http://other.invalid"},
        {"Origin": "http://127.0.0.1:1"},
    ],
)
def test_other_hosts_and_origins_are_refused_even_with_the_password(url, cookie, foreign):
    assert {ask(url, path, cookie | foreign).status for path in PATHS} == {403}
    assert ask(url, "/_stcore/stream", HANDSHAKE | cookie | foreign).status == 403


@pytest.mark.parametrize(
    ("options", "password", "message"),
    [
        ("--host 0.0.0.0", "", "needs a password"),
        ("--host ::", "", "needs a password"),
        ("--allow-host lab.invalid", "", "needs a password"),
        ("--host 0.0.0.0", "short", "12 characters"),
        ("--host lab.invalid", PASSWORD, "not an IP address"),
        ("--allow-host *", PASSWORD, "not a host name"),
    ],
)
def test_sharing_needs_a_password(command, monkeypatch, options, password, message):
    """There is no store, so nothing would be served even if the guard failed."""
    monkeypatch.setenv(PASSWORD_VARIABLE, password)
    status, _, said = command(f"dashboard {options}")
    assert status == 2 and message in said


def test_a_reader_signs_in_and_downloads_and_names_stay_text(url, tab, small_file):
    def downloaded(label):
        with tab.expect_download() as started:
            tab.get_by_role("button", name=label).click()
        assert ask(url, urlsplit(started.value.url).path).status == 401
        return Path(started.value.path()).read_text().splitlines()

    elsewhere = []
    tab.route(lambda x: not x.startswith(url), lambda x: (elsewhere.append(x), x.abort()))
    tab.goto(f"{url}/dataset?dataset_id={ids(small_file, 'files')[0]}&view=Trees")
    tab.get_by_label("Password").fill(PASSWORD)
    tab.get_by_role("button", name="Sign in").click()
    assert set(ODD_TAXA) <= set(drawn(tab).locator(".marks text").all_text_contents())
    assert not tab.locator("[data-testid=stMain] :is(img, .katex)").count()
    assert {f">{name}" for name in ODD_TAXA} <= set(downloaded("Download the alignment"))

    tab.get_by_role("link", name="SQL").click()
    query = "SELECT DISTINCT dataset AS \"@name\", -1 AS n FROM model_fits WHERE study = 'files'"
    tab.get_by_role("textbox", name="Query").fill(query)
    tab.get_by_role("button", name="Run", exact=True).click()
    header, (name, number) = csv.reader(downloaded("Download as CSV"))
    assert (header, name[:10], number) == (["'@name", "n"], "'=**gene**", "-1")
    assert not elsewhere
