"""Make this version's kept store, through the public API and from simulated data alone."""

import platform
import re
import sqlite3
import tempfile
from contextlib import chdir, closing
from pathlib import Path
from unittest import mock

import phylosweep
from phylosweep_store.columns import VIEW_COLUMNS
from tests.store.kept import FOLDER, keep

DB = "kept.db"
TREE = "((Ax:.1,'Bö b':.2):.1,(Cy:.1,Dz:.2):.05,Ew:.3);"
HKY = "HKY{4}+F{0.3,0.2,0.2,0.3}+G4{0.5}"
DATA = 'tree = "yule"\ntaxa = 5\nheight = 0.3\n'

CODE = """
from math import log

def quinn(fits, n_sites, c=2.0):
    return [c * log(log(n_sites)) * f.n_parameters - 2 * f.log_likelihood for f in fits]

def uniform(taxa, n_sites, rng):
    return {name: "".join(rng.choice(list("ACGT"), n_sites)) for name in taxa}
"""

STUDIES = {
    "selecting": f"""
replicates = 2
[data]
{DATA}
model = "{HKY}"
[factors]
sites = [60, 150]
[analyses.select]
models = "dna56"
criteria = ["aic", "aicc", "bic", "dt", "hlrt", "mine.py:quinn"]
[analyses.fewer]
kind = "select"
models = "JC,K80,HKY+G4"
criteria = ["bic"]
[analyses.fit]
model = "selected:select:bic"
""",
    "protein": f"""
[data]
{DATA}
model = "LG+G4{{1}}"
sites = 40
[analyses.select]
models = "LG,LG+F+G4,WAG+I"
""",
    "heuristic": f"""
[data]
{DATA}
model = "{HKY}"
sites = 100
[analyses.all]
kind = "select"
models = "sms"
criteria = ["aic"]
[analyses.sms]
kind = "select"
heuristic = "sms"
""",
    "comparing": f"""
replicates = 2
[data]
{DATA}
sites = 100
blocks.slow = {{ model = "K80{{2}}" }}
blocks.fast = {{ model = "K80{{8}}", scale = 3 }}
[analyses.compare]
tree = "true"
models.plain = "K80+G4"
models.linked = {{ model = "K80", edges = "proportional" }}
models.mixture = "JC*H2"
""",
    "supporting": f"""
replicates = 2
[data]
{DATA}
model = "K80{{4}}"
sites = 80
[analyses]
mcmc = {{ kind = "support", method = "mcmc", model = "JC", split_error = 0.1, ess = 20 }}
jackknife = {{ kind = "support", method = "jackknife", replicates = 20 }}
bootstrap = {{ kind = "support", method = "bootstrap", replicates = 20 }}
ml = {{ kind = "support", method = "ml-bootstrap", model = "JC", replicates = 10 }}
adequacy = {{ model = "K80", samples = 39 }}
""",
    "subsampling": """
[data]
source = "subsamples"
starting_taxa = 5
min_clade_size = 2
max_runs = 2
strategies = ["characters"]
reference = "true tree"
matrix = { model = "JC", tree = "yule", taxa = 8, height = 0.2, sites = 300 }
[analyses.support]
method = "jackknife"
replicates = 20
""",
    "own-data": f"""
[data]
{DATA}
simulator = "mine.py:uniform"
sites = 40
[analyses.select]
models = "JC,F81"
""",
    "files": """
[data]
files = ["a.fasta", "ragged.fasta"]
[analyses.select]
models = "JC,HKY+G4"
tree = "given.nwk"
""",
    "fitted": """
[data]
source = "fitted"
study = "files"
dataset = "a.fasta"
[analyses.select]
models = "JC,K80"
""",
}


def run(name, **options):
    Path("study.toml").write_text(f'name = "{name}"\n{STUDIES[name]}')
    phylosweep.run("study.toml", db=DB, workers=1, **options)


def fill():
    """In the working folder."""
    alignment = phylosweep.simulate(tree=TREE, model=HKY, sites=120)
    for name, text in {
        "a.fasta": phylosweep.format_alignment(alignment, "fasta"),
        "ragged.fasta": ">a\nACGT\n>b\nACG\n>c\nACGT\n",
        "blocks.txt": "DNA, first = 1-60\nDNA, second = 61-120\n",
        "given.nwk": TREE,
        "mine.py": CODE,
    }.items():
        Path(name).write_text(text, encoding="utf-8")
    run("subsampling", seed=2)  # The next run makes an archive of it.
    for name in STUDIES:
        run(name)
    shared = {"db": DB, "workers": 1}
    phylosweep.select("a.fasta", partitions="blocks.txt", models="JC,K80,HKY", **shared)
    phylosweep.fit("a.fasta", model="K80", partitions="blocks.txt", **shared)
    phylosweep.support("a.fasta", method="bootstrap", replicates=20, **shared)
    phylosweep.adequacy("a.fasta", models="JC,K80", samples=39, **shared)
    phylosweep.disagreement("a.fasta", models="dna24", **shared)


def main():
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        with mock.patch("platform.node", return_value="localhost"):
            fill()
        with closing(sqlite3.connect(DB)) as connection:
            connection.execute("VACUUM")
            content = "\n".join(connection.iterdump())
        for private in (folder, str(FOLDER.parents[2]), platform.node()):
            if re.search(rf"(?<!\w){re.escape(private)}(?!\w)", content):
                raise SystemExit(f'The store has "{private}" in it, and was not kept.')
        keep(Path(DB), VIEW_COLUMNS)


if __name__ == "__main__":
    main()
