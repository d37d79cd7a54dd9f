import shlex
import shutil
from collections import namedtuple
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis.internal.conjecture import providers

from phylosweep.cli import main
from tests.servers.lacking import lacking
from tests.servers.postgres import postgres, postgres_url

__all__ = ["postgres", "postgres_url"]

settings.register_profile("quick", max_examples=40, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")
# Hypothesis also draws literals from the modules loaded so far, which depend on the tests' order.
providers.is_local_module_file = lambda path: False

Finished = namedtuple("Finished", "status out err")
PUBLIC_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def public_data():
    """A folder of other people's alignments that may lie beside the checkout."""
    if not PUBLIC_DATA.is_dir():
        pytest.skip("the public alignments are not beside this checkout")
    return PUBLIC_DATA


@pytest.fixture(scope="session")
def iqtree():
    """The path of IQ-TREE, the outside oracle."""
    return shutil.which("iqtree2") or lacking("IQ-TREE (iqtree2) is not installed")


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """An empty working folder, which the default store is in."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PHYLOSWEEP_DB", raising=False)
    return tmp_path


@pytest.fixture
def command(folder, capsys):
    """Runs a command line in this process, and gives its status, output and messages."""

    def run(line):
        with pytest.raises(SystemExit) as stopped:
            main(shlex.split(line))
        return Finished(stopped.value.code, *capsys.readouterr())

    return run
