"""Legal alignments with little in them."""

import math
from pathlib import Path

import pytest

import phylosweep
from phylosweep import PhylosweepError
from phylosweep.formats.trees import parse_tree
from tests.formats.writers import fasta

FOUR = {
    "a": "AACCGGTTAC" * 4,
    "b": "AACCGGTTAT" * 4,
    "c": "GACCGGTTCC" * 4,
    "d": "GACTGGTTCC" * 4,
}
pytestmark = pytest.mark.usefixtures("folder")


def file(rows):
    Path("f").write_text(fasta(rows, 60))
    return "f"


def jc(command, rows, **options):
    model = {"models" if command == "select" else "model": "JC"}
    return getattr(phylosweep, command)(file(rows), **model, **options).rows("model_fits")[0]


def support(rows):
    return phylosweep.support(file(rows), method="jackknife", replicates=5)


def warnings(rows):
    return " ".join(message for *_, message in phylosweep.check(file(rows)).rows("problems"))


@pytest.mark.parametrize("command", ["select", "fit"])
@pytest.mark.parametrize("options", [{}, {"tree": "(a,c);"}, {"tree": "ml"}], ids=str)
def test_two_taxa_give_the_jukes_cantor_distance(command, options):
    def log_likelihood(share_changed):
        return 32 * math.log((1 - share_changed) / 4) + 8 * math.log(share_changed / 12)

    fit = jc(command, {name: FOUR[name] for name in "ac"}, **options)
    distance = parse_tree(fit["tree"], "").branch_lengths.sum()
    at_distance = log_likelihood(0.75 * (1 - math.exp(-distance / 0.75)))
    assert fit["log_likelihood"] == pytest.approx(at_distance, abs=1e-6)
    assert fit["log_likelihood"] == pytest.approx(log_likelihood(8 / 40), abs=1e-3)
    assert fit["n_parameters"] == 1


@pytest.mark.parametrize(("taxa", "n_lengths"), [("ac", 1), ("abc", 3)])
def test_two_or_three_taxa(taxa, n_lengths):
    rows = {name: FOUR[name] for name in taxa}
    fits = phylosweep.select(file(rows), models="dna24").rows("model_fits")
    assert all(each["converged"] for each in fits)
    assert max(each["n_parameters"] for each in fits) == n_lengths + 10
    assert jc("fit", rows)["n_parameters"] == n_lengths
    assert "there is one tree" in warnings(rows)
    with pytest.raises(PhylosweepError, match="fewer than four distinct"):
        support(rows)


@pytest.mark.parametrize("command", ["select", "fit"])
def test_gaps_alone_leave_the_likelihood_as_it_was(command, caplog):
    plain = jc(command, FOUR)
    columns = jc(command, {name: row + "--" for name, row in FOUR.items()})
    assert not caplog.text
    sequence = jc(command, FOUR | {"e": "-" * 40})
    assert caplog.text.count('f: Only gaps in "e"') == 1
    for each in columns, sequence:
        assert each["log_likelihood"] == pytest.approx(plain["log_likelihood"], abs=1e-3)
    assert (columns["n_sites"], sequence["n_parameters"]) == (42, 7)


def test_support_leaves_out_a_sequence_of_gaps_and_keeps_columns():
    found = support({name: row + "--" for name, row in FOUR.items()} | {"e": "-" * 42})
    [split] = found.rows()
    assert split["taxa"].replace(" ", "") in ('["a","b"]', '["c","d"]')
    assert (split["support"], split["n_sites"]) == (1, 42)


def test_constant_alignment(caplog):
    rows = dict.fromkeys("abcd", "ACGT" * 10)
    for command in "select", "fit":
        fit = jc(command, rows)
        assert fit["log_likelihood"] == pytest.approx(40 * math.log(0.25), abs=1e-3)
        assert parse_tree(fit["tree"], "").branch_lengths.max() < 1e-5
    assert caplog.text.count("No site varies") == 2
    assert "No site varies" in warnings(rows)
    with pytest.raises(PhylosweepError, match="fewer than four distinct"):
        support(rows)


@pytest.mark.parametrize(
    ("rows", "reason"),
    [
        ({"a": "ACGT"}, "has 1 sequence"),
        (dict.fromkeys("abc", "--N?"), "holds only gaps, so"),
        ({"a": "ACGT", "b": "----", "c": "NNNN"}, "only gaps but for one sequence"),
    ],
)
def test_nothing_to_fit(rows, reason):
    with pytest.raises(PhylosweepError, match=reason):
        jc("select", rows)
    assert reason in phylosweep.check("f").failures["f"]
