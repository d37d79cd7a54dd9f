from pathlib import Path

import pytest

import phylosweep
from phylosweep.analyses.select import SelectAnalysis
from tests.sweep.conftest import tasks_in_this_process

__all__ = ["tasks_in_this_process"]

DATA = """
[data]
model = "HKY{4}+F{0.3,0.2,0.2,0.3}+G4{0.5}"
tree = "yule"
taxa = 6
height = 0.4
sites = 150
"""


def run(analyses, code=None, data=DATA, name="own", replicates=2, **options):
    if code is not None:
        Path("mine.py").write_text(code)
    Path("study.toml").write_text(f'name = "{name}"\nreplicates = {replicates}\n{data}\n{analyses}')
    return phylosweep.run("study.toml", workers=1, **options)


def rows(query, **options):
    return phylosweep.sql(query, **options).to_numpy().tolist()


@pytest.fixture
def fitted(folder, monkeypatch):
    """The number of candidates, each time that a `select` analysis fits any."""
    counts, fits = [], SelectAnalysis._fits

    def counted(self, dataset, tree, candidates):
        counts.append(len(candidates))
        return fits(self, dataset, tree, candidates)

    monkeypatch.setattr(SelectAnalysis, "_fits", counted)
    return counts
