"""The manual's examples run, its tables are the code's, and its links lead somewhere.

docs/extending.md has the rules for examples.
"""

import re
import shlex
import subprocess
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

import phylosweep
from docs.generate import COMMANDS, PAGES, ROOT, UNDESCRIBED, regenerated
from phylosweep.sweep import workers
from phylosweep_dashboard import catalogue

FENCE = re.compile(r"^```(\w+)\n(.*?)^```\n(?:\n```text\n(?!# \S+\n)(.*?)^```)?", re.M | re.S)
MEASUREMENTS = ("performance.md", "reproductions.md")
"""Their commands take hours, and count as `console`."""

every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def command_lines(script):
    """A quoted word, or a backslash, may carry a command on to the next line."""
    line = ""
    for part in script.splitlines(keepends=True):
        line += part
        with suppress(ValueError):
            if shlex.split(line, comments=True) and not line.endswith("\\\n"):
                yield line.strip()
                line = ""


def shell(script):
    return subprocess.run(["sh", "-ec", script], check=True, stdout=subprocess.PIPE, text=True)


def run_line(line, command):
    """What it prints. The shell only expands phylosweep's words, which spares a start-up."""
    if not line.startswith("phylosweep "):
        return shell(line).stdout
    words, *target = re.split(r" > (\S+)$", line.removeprefix("phylosweep "))
    finished = command(shlex.join(shell(rf"printf '%s\0' {words}").stdout.split("\0")[:-1]))
    assert (finished.status or 0) == line.endswith("# Exits with 1."), f"{line}\n{finished.err}"
    if target:
        Path(target[0]).write_text(finished.out)
    return finished.out + finished.err


def parse_line(line):
    """A command that is not run must still have the options that it is given."""
    program, *words = shlex.split(line.replace("\\\n", ""), comments=True)
    if Path(program).name == "phylosweep":
        COMMANDS[words[0]].make_context(words[0], words[1:])


def outline(output):
    """Its lines, without the spacing or the decimals, which another processor may change."""
    return [" ".join(re.sub(r"\d+\.\d+", "0", line).split()) for line in output.splitlines()]


def check_own_methods(names):
    scored = phylosweep.sql("SELECT criterion, n FROM criterion_accuracy WHERE study = 'quinn'")
    assert sorted(scored.to_numpy().tolist()) == [["HQ", 2]] * 2 + [["bic", 2]] * 2
    penalties = phylosweep.sql("""
        SELECT (s.score + 2 * f.log_likelihood) / f.n_parameters AS penalty
        FROM model_scores s JOIN model_fits f USING (condition, dataset_id, model)
        WHERE s.criterion = 'HQ' AND condition = 'c=2.0'""")["penalty"]
    assert list(penalties) == pytest.approx([2 * np.log(np.log(300))] * 48)
    assert re.search('"BIC".*"HQ"', phylosweep.charts("quinn")["accuracy"].to_json(), re.S)
    runs = phylosweep.sql("SELECT DISTINCT method, n_samples, n_scored > 0 FROM support_runs")
    assert sorted(runs.to_numpy().tolist()) == [["ml-bootstrap", 50, 1], ["ufboot", 1000, 1]]
    assert re.search("ML bootstrap.*ufboot", Path("calibration.html").read_text(), re.S)
    return True


FINDINGS = {
    "adequacy.md": lambda n: n["results"].verdicts["locus.fasta"].startswith("JC is rejected"),
    "commands.md": lambda n: n["results"].fits["model"][0] == "HKY+G4",
    "files.md": lambda n: list(n["checked"].names["name"]) == ["homo"],
    "loci.md": lambda n: "loci/rag1.fasta" in n["disputed"].index,
    "other-programs.md": lambda n: n["written"].models["written_as"][1] == "TN93ef+FE",
    "own-methods.md": check_own_methods,
}
"""What a page's examples must have found, given the names that its Python has set."""


@every_page
@pytest.mark.slow
def test_the_examples_run(page, command, monkeypatch, request):
    monkeypatch.setattr(workers, "available_cores", lambda: 1)
    names = {}
    for language, code, shown in FENCE.findall(page.read_text("utf-8")):
        if language == "toml":  # The study's own replicates stand above its first table.
            code = re.sub(r"\A((?:[^[].*\n)*?replicates = )\d+", r"\g<1>2", code)
        if language == "python" and "iqtree2" in code:
            request.getfixturevalue("iqtree")
        if file := re.match(r"# (\S+\.\w+)\n", code):
            Path(file[1]).write_text(code)
        elif language == "console" or (language == "sh" and page.name in MEASUREMENTS):
            for line in command_lines(code):
                parse_line(line)
        elif page.name in MEASUREMENTS:
            continue
        elif language == "sh":
            printed = outline("".join(run_line(line, command) for line in command_lines(code)))
            assert [line for line in outline(shown) if line not in (*printed, "...", "")] == []
        elif language == "python":
            exec(code, names)
        elif language == "sql":
            assert len(phylosweep.sql(code)), code
        elif language == "toml":
            Path("example.toml").write_text(code)
            summary = phylosweep.run("example.toml")
            assert summary.n_computed == summary.n_tasks > 0, code
        else:
            assert language == "text"
    assert page.name not in FINDINGS or FINDINGS[page.name](names)


@every_page
def test_the_tables_are_those_of_the_code(page):
    text = page.read_text("utf-8")
    assert text == regenerated(text), "Run `make docs`."
    assert UNDESCRIBED not in text


@every_page
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_readme_lists_every_page():
    readme, *others = PAGES
    assert [page.name for page in others if f"(docs/{page.name})" not in readme.read_text()] == []


def test_every_tab_of_the_dashboard_is_described():
    text = (ROOT / "docs" / "dashboard.md").read_text("utf-8")
    titles = [section.title for page in catalogue.PAGES for section in page.sections]
    assert [title for title in titles if f"\n| {title} |" not in text] == []
