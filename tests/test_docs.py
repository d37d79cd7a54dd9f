"""The manual's examples run, and its tables name every setting."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import phylosweep
from phylosweep.study.loading import ANALYSES, SOURCES
from phylosweep.study.presets import preset_names
from phylosweep.study.validation import setting_names

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, languages):
    return re.findall(
        rf"^```({languages})\n(.*?)^```", (ROOT / "docs" / page).read_text(), re.M | re.S
    )


def test_the_commands_and_python_examples_run(folder):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    names = {}
    for language, code in blocks("commands.md", "sh|python"):
        if language == "sh":
            subprocess.run(["sh", "-ec", code], check=True, env=os.environ | {"PATH": path})
        else:
            exec(code, names)
    assert names["results"].fits["model"][0] == "HKY+G4"
    assert len(names["fits"]) == 2 * 3 * 56


def test_the_examples_of_check_run(folder):
    [(_, shell), (_, code)], names = blocks("files.md", "sh|python"), {}
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    subprocess.run(["sh", "-ec", shell], check=True, env=os.environ | {"PATH": path})
    exec(code, names)
    assert names["checked"].names[["name", "other"]].to_numpy().tolist() == [["homo", "Homo"]]


@pytest.mark.parametrize("study", [code for _, code in blocks("studies.md", "toml")])
def test_the_example_studies_run(folder, study):
    Path("example.toml").write_text(study)
    summary = phylosweep.run("example.toml", replicates=1, workers=1)
    assert summary.n_computed == summary.n_tasks > 1


def test_every_setting_and_preset_is_described():
    page = (ROOT / "docs" / "studies.md").read_text()
    settings = [
        name for each in (*SOURCES.values(), *ANALYSES.values()) for name in setting_names(each)
    ]
    assert [name for name in (*settings, *preset_names()) if f"`{name}`" not in page] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
