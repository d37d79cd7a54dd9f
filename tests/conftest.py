import shutil
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", max_examples=40, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")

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
    return shutil.which("iqtree2") or pytest.skip("IQ-TREE (iqtree2) is not installed")
