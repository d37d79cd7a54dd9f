"""A small store from each release, which every later one must open.

`python -m tests.store.kept.make` writes the present version's. Those of past releases never change.
"""

import json
import lzma
from pathlib import Path

import phylosweep
from phylosweep_store.console import run_query
from phylosweep_store.database import open_writer

FOLDER = Path(__file__).parent
RELEASES = sorted(each.name.removesuffix(".db.xz") for each in FOLDER.glob("*.db.xz"))


def unpacked(release, folder):
    """The path of a copy, which opening it for writing has brought up to date."""
    path = folder / f"{release}.db"
    path.write_bytes(lzma.decompress((FOLDER / f"{release}.db.xz").read_bytes()))
    open_writer(path).close()
    return path


def recorded(release):
    """The `columns` and `rows` of each view, as that release gave them."""
    return json.loads(lzma.decompress((FOLDER / f"{release}.json.xz").read_bytes()))


def keep(path, views):
    found = {view: run_query(path, f"SELECT * FROM {view}") for view in views}
    rows = {view: {"columns": x.columns, "rows": x.rows} for view, x in found.items()}
    release = phylosweep.__version__.partition(".dev")[0]
    for suffix, content in (("db", path.read_bytes()), ("json", json.dumps(rows).encode())):
        (FOLDER / f"{release}.{suffix}.xz").write_bytes(lzma.compress(content))
