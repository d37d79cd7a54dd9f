"""How long the dashboard's pages take in Chromium, on a store the size of the full Luo study.

python -m benchmarks.dashboard FOLDER [--database sqlite|postgres] [--state idle|writing] [--all]

The stores are made in FOLDER the first time (two minutes, 2 GB) and kept. Times are wall times,
so run it on a quiet machine; in brackets is the CPU time of all the processes, browser included.
A draw runs from asking for the address, in a browser that has the dashboard's scripts, until every
chart is on the page. The server starts each draw with no result of any query.
"""

import argparse
import multiprocessing
import time
from contextlib import contextmanager, nullcontext, suppress
from itertools import islice
from pathlib import Path

import psutil

import phylosweep
from benchmarks import luo_size
from benchmarks.measuring import table
from benchmarks.screenshots import addresses
from phylosweep_store.database import open_writer
from phylosweep_store.writes import write_tasks
from tests.servers.browser import LAPTOP, drawn, redrawn, running_chromium, serving

_STUDIES = (luo_size.STUDY, luo_size.COMPARISON, luo_size.SUPPORT)
_WRITTEN = "being-written"
_TASKS_A_SECOND = 20
"""As from about a hundred workers on `luo2010`."""
_MOST_DRAW, _MOST_CHANGE = 2.0, 1.0


def _write(db, started, stopped):
    with open_writer(db) as store:
        results = luo_size.results(store, _WRITTEN)
        while not stopped.wait(0.25):
            write_tasks(store, list(islice(results, _TASKS_A_SECOND // 4)))
            started.set()


@contextmanager
def sweeping(db):
    """Another process adds results all the while, and they are removed at the end."""
    context = multiprocessing.get_context("spawn")
    started, stopped = context.Event(), context.Event()
    writer = context.Process(target=_write, args=(db, started, stopped))
    writer.start()
    try:
        if not started.wait(120):
            raise SystemExit("The writer did not start.")
        yield
    finally:
        stopped.set()
        writer.join()
        phylosweep.delete(_WRITTEN, db=db)


def change(db):
    """Any write makes the server forget what it has read."""
    with open_writer(db) as store, store.writing() as connection:
        for mark in ("description || '.'", "substr(description, 1, length(description) - 1)"):
            connection.exec_driver_sql(f"UPDATE studies SET description = {mark}")


def cpu_seconds():
    """Of the server, the browser, PostgreSQL and any writer together."""
    total = 0.0
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total


def measure(tab, address):
    """The wall and CPU seconds to draw, to add a filter, and to take it away again."""
    tab.goto("about:blank")
    cpu, start = cpu_seconds(), time.perf_counter()
    tab.goto(address, wait_until="commit")
    drawn(tab)
    seconds = [(time.perf_counter() - start, cpu_seconds() - cpu)]
    assert not tab.get_by_test_id("stException").count(), address
    levels = tab.get_by_test_id("stMultiSelect").last
    levels.locator("input").click()
    for target in (tab.get_by_role("option").last, levels.get_by_label("Clear all")):
        target.hover()
        cpu = cpu_seconds()
        seconds.append((redrawn(tab, target.click), cpu_seconds() - cpu))
        tab.keyboard.press("Escape")
    return seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--database", action="append", choices=["sqlite", "postgres"])
    parser.add_argument("--state", action="append", choices=["idle", "writing"])
    parser.add_argument("--study", action="append", choices=_STUDIES)
    parser.add_argument("--all", action="store_true", help="every tab, not each page's first")
    asked = parser.parse_args()
    row = table("Database", "State", "Study", "Page", "Tab", "Draw", "Filter", "Unfilter")
    for name in asked.database or ["sqlite", "postgres"]:
        kept = getattr(luo_size, name)(asked.folder.resolve())
        with kept as db, serving(db) as url, running_chromium() as browser:
            tab, tabs = browser.new_page(viewport=LAPTOP), {}
            for study in asked.study or _STUDIES:
                for page, view, address in addresses(db, study):
                    if page != "Studies" or study == luo_size.STUDY:
                        tabs.setdefault((study, page, view * asked.all), (view, url + address))
            start = time.perf_counter()
            tab.goto(f"{url}/agreement?study={luo_size.STUDY}")
            drawn(tab)
            first = time.perf_counter() - start
            row(name, "a new server and browser", "", "Agreement", "", f"{first:.2f}", "", "")
            for state in asked.state or ["idle", "writing"]:
                with sweeping(db) if state == "writing" else nullcontext():
                    for (study, page, _), (view, address) in tabs.items():
                        change(db)
                        seconds = measure(tab, address)
                        draw, *changes = (wall for wall, _ in seconds)
                        slow = " (too slow)" * (draw > _MOST_DRAW or max(changes) > _MOST_CHANGE)
                        cells = [f"{wall:.2f} ({cpu:.1f})" for wall, cpu in seconds]
                        row(name, state, study, page, view + slow, *cells)


if __name__ == "__main__":
    main()
