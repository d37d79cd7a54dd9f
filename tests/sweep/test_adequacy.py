import json
from pathlib import Path

import pytest

import phylosweep
from phylosweep_dashboard import catalogue
from phylosweep_dashboard.report.methods import describe
from phylosweep_store.database import open_reader
from tests.dashboard.pages import Walk
from tests.store.conftest import backend, empty_file, new_store
from tests.sweep.samples import write_alignment, write_study

__all__ = ["backend", "empty_file", "new_store"]


def test_the_views_and_pages_agree_with_the_call(folder, new_store):
    db = new_store()
    write_alignment("loci/a.fasta", "JC", 4)
    write_alignment("loci/b.fasta", "HKY{20}+F{0.4,0.1,0.1,0.4}+G4{0.3}", 5)
    Path("loci/c.fasta").write_text(">a\nA-\n>b\n-C\n>c\n--\n")
    results = phylosweep.adequacy("loci", models="JC", samples=39, db=db)
    assert "nothing to test" in results.failures["loci/c.fasta"]
    assert results.verdicts["loci/b.fasta"].startswith("JC is rejected")
    key, values = ["dataset", "statistic"], ["model", "criterion", "observed", "p_value", "mcse"]
    stored = phylosweep.sql("SELECT * FROM model_adequacy", db=db).set_index(key).sort_index()
    assert stored[values].equals(results.tests.set_index(key).sort_index()[values])
    rates = phylosweep.sql("SELECT * FROM adequacy_rates", db=db).set_index("statistic")
    for row in results.rate_rows():
        found = rates.loc[row["statistic"], ["n", "n_failed", "rejection_rate", "mcse"]]
        assert list(found) == pytest.approx([2, 1, row["rejection_rate"], row["mcse"]])
    dataset_id = int(stored["dataset_id"]["loci/b.fasta"].iloc[0])
    assert phylosweep.replay(dataset_id, db=db).matches
    with open_reader(db) as store:
        walk = Walk(store, catalogue.BIAS, "adequacy", analysis="adequacy")
        assert list(walk["adequacy"]["value"]) == list(results.rates["rejection_rate"])
        assert walk["adequacy_tests"]["Dataset"][0] == "loci/b.fasta"
        assert "Tests that failed, and are left out: 1." in walk.markdown


def test_the_command(command):
    write_alignment("a.fasta", n_taxa=5)
    line = "adequacy a.fasta --model JC --samples 39"
    assert "JC is rejected (P = 0.025): the site patterns fit poorly" in command(line).out
    rows = json.loads(command(f"{line} --format json").out)
    assert [row["rejected"] for row in rows[:2]] == [1, 1]
    assert command(f"{line} --seed 2 --format json").out != command(f"{line} --format json").out


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--samples 10", "Give 39 to 100,000"),
        ("--model true", "Only simulated data"),
        ("--model GTR+H2", "is a mixture"),
        ("--model LG", "is a protein model"),
        ("--model selected:bix", 'Did you mean "bic"'),
        ("--model JC --models dna24", "Leave out models"),
    ],
)
def test_bad_options_are_explained(command, options, message):
    finished = command(f"adequacy {write_alignment('a.fasta')} {options}")
    assert finished.status and message in finished.err


def test_the_preset_runs_with_gaps_and_reaches_the_report(folder):
    phylosweep.run("adequacy-rates", replicates=1, only={"gaps": 0.2}, workers=1)
    alignment = phylosweep.replay(1).alignment
    assert {row.count("-") for row in alignment.sequences()} == {100}
    with open_reader() as store:
        said = describe(store, "adequacy-rates", {})
    assert "adequacy of the generating model was tested" in said.paragraph
    assert any(each.startswith("Goldman N (1993)") for each in said.references)


def test_a_dataset_that_conditions_share_counts_once(folder):
    levels = '[factors]\nselect.models = ["JC", "K80"]'
    study = write_study(
        ('[factors]\nmodel = ["JC", "HKY+G"]', f'model = "HKY+G"\n{levels}'),
        ("[analyses.select]", '[analyses.adequacy]\nmodel = "JC"\nsamples = 39\n[analyses.select]'),
    )
    phylosweep.run(study, replicates=2, workers=1)
    assert set(phylosweep.summary("small")["adequacy"]["n"]) == {2}
