"""Reading a store through SQL, summaries, exports, reports and copies, at ten times the rows.

python -m benchmarks.reading [--datasets N]

The stores hold made-up results of `luo2010`, with 56 fits for each dataset. Times are CPU seconds,
with peak MB. The peer is the least that would do: Python's `sqlite3` and `csv` on the same query.
"""

import argparse
import sys
import tempfile
from itertools import islice
from pathlib import Path

from benchmarks import luo_size
from benchmarks.measuring import PHYLOSWEEP, measure, table
from phylosweep_store.database import open_writer
from phylosweep_store.writes import write_tasks

QUERIES = {
    "accuracy by condition": "SELECT * FROM criterion_accuracy",
    "one dataset's fits": "SELECT * FROM model_fits WHERE dataset_id = 7",
    "one dataset's averages": "SELECT * FROM model_averages WHERE dataset_id = 7",
    "a mean over all fits": "SELECT model, avg(bic_weight) FROM model_fits GROUP BY model",
}
_PLAIN = """
import csv, sqlite3, sys
with open(sys.argv[3], "w") as file:
    csv.writer(file).writerows(sqlite3.connect(sys.argv[1]).execute(sys.argv[2]))
"""


def filled(path, n_datasets):
    with open_writer(path) as store:
        pending = islice(luo_size.results(store), n_datasets)
        while batch := list(islice(pending, 300)):
            write_tasks(store, batch)
    return path


def jobs(db):
    """Each one's title, our command, and the peer's query if it has one."""
    for title, query in QUERIES.items():
        yield f"`sql`: {title}", ["sql", query, "--format", "csv", "--db", db], query
    for ending, query in (("csv", "SELECT * FROM model_fits"), ("parquet", None)):
        out = ["--output", db.with_suffix(f".{ending}"), "--db", db]
        yield f"`export model_fits`, {ending}", ["export", "model_fits", *out], query
    yield "`status`", ["status", "--db", db], None
    yield "`summary`", ["summary", luo_size.STUDY, "--db", db], None
    yield "`report`", ["report", luo_size.STUDY, "--output", db.with_suffix(""), "--db", db], None
    yield "`copy`", ["copy", db, db.with_suffix(".copy")], None


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--datasets", type=int, default=1000)
    n = parser.parse_args().datasets
    with tempfile.TemporaryDirectory() as scratch:
        small, large = (filled(Path(scratch) / f"{each}.db", each) for each in (n, 10 * n))
        row = table("Job", f"{n:,} datasets", f"{10 * n:,}", "Growth", f"The peer at {10 * n:,}")
        for (title, first, _), (_, second, query) in zip(jobs(small), jobs(large), strict=True):
            base, grown = measure(*PHYLOSWEEP, *first), measure(*PHYLOSWEEP, *second)
            plain = [sys.executable, "-c", _PLAIN, large, query, Path(scratch) / "plain.csv"]
            growth = f"{grown.cpu_seconds / base.cpu_seconds:.1f}x"
            row(title, base, grown, growth, measure(*plain) if query else "-")


if __name__ == "__main__":
    main()
