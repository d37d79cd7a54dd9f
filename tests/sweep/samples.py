"""Small studies and alignments."""

from pathlib import Path

import phylosweep
from tests.core.sample_data import simulated

STUDY = """
name = "small"
seed = 7
replicates = 3

[data]
tree = "yule"
taxa = 6
height = 0.3
sites = 150
kappa = 4
shape = 0.5
frequencies = [0.4, 0.1, 0.2, 0.3]

[factors]
model = ["JC", "HKY+G"]

[analyses.select]
models = "dna24"
criteria = ["aic", "bic"]
"""

HKY = "HKY{4}+F{0.4,0.1,0.2,0.3}+G4{0.5}"


def write_study(*replacements, text=STUDY, name="study.toml"):
    for old, new in replacements:
        assert old in text
        text = text.replace(old, new)
    Path(name).write_text(text)
    return name


def write_alignment(name, model=HKY, n_taxa=6, n_sites=200, seed=1):
    path = Path(name)
    path.parent.mkdir(exist_ok=True)
    path.write_text(
        phylosweep.format_alignment(simulated(model, n_taxa, n_sites, seed)[0], "fasta")
    )
    return name


def stored(db, view="model_fits", study="small"):
    """A view's rows in a fixed order, without the numbers that the store gave out."""
    rows = phylosweep.sql(f"SELECT * FROM {view} WHERE study = ?", [study], db=db)
    rows = rows.drop(columns="dataset_id")
    return sorted(rows.astype(object).where(rows.notna(), None).to_numpy().tolist(), key=str)
