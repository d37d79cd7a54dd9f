from pathlib import Path

import pytest

import phylosweep
from phylosweep.study.kinds import ANALYSES
from tests.clusters.gated import GatedSettings
from tests.clusters.rig import ROOT, STUDY, Dask, results


@pytest.fixture(autouse=True)
def study(folder, monkeypatch):
    """Every gate is opened at the end, so that no task is left waiting."""
    (folder / "study.toml").write_text(STUDY)
    (folder / "gates").mkdir()
    monkeypatch.setitem(ANALYSES, "select", GatedSettings)
    monkeypatch.syspath_prepend(ROOT)
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    yield
    for each in (folder / "gates").iterdir():
        each.unlink()


@pytest.fixture(scope="session")
def undisturbed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("undisturbed")
    (folder / "study.toml").write_text(STUDY)
    assert not phylosweep.run(folder / "study.toml", db=folder / "results.db", workers=1).failures
    return results(folder / "results.db")


@pytest.fixture(params=["sqlite", "postgres"])
def db(request):
    if request.param == "sqlite":
        return str(Path("results.db").absolute())
    return request.getfixturevalue("postgres_url")


@pytest.fixture(scope="module")
def dask(tmp_path_factory):
    """Two workers, which have no password and another working folder."""
    with Dask(tmp_path_factory.mktemp("dask")) as cluster:
        cluster.start_scheduler().start_worker("--nworkers", 2)
        yield cluster
