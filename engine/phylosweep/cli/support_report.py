"""How `support` reads in a terminal."""

import json
from collections.abc import Iterator, Sequence

from phylosweep.analyses.support_methods import MAX_SHORTEST
from phylosweep.api.support_result import SupportResult, SupportResults
from phylosweep.cli.calling import print_named
from phylosweep.cli.options import Format
from phylosweep.cli.output import print_table, say, show
from phylosweep.cli.reports import heading
from phylosweep_core.errors import quoted_list
from phylosweep_core.support.consensus import MAJORITY
from phylosweep_store.columns import VIEW_COLUMNS
from phylosweep_store.rows import Row
from phylosweep_store.support_records import CladeRecord, SupportRecord

_LEAST_SHOWN = 0.1
_STRONG = 0.95
_WIDTH = 68
_METHODS = {
    "mcmc": "Bayesian MCMC under {model}, {n:,} sampled trees",
    "jackknife": "parsimony jackknife, {n:,} replicates",
    "bootstrap": "parsimony bootstrap, {n:,} replicates",
    "ml-bootstrap": "ML bootstrap under {model}, {n:,} replicates",
}


def print_support(result: SupportResult, format: Format, shows_tree: bool) -> None:
    """Beside CSV and JSON, all but the rows goes to standard error."""
    if format == "table":
        show(heading(result.name, result.dataset))
        _print_splits(result.record)
        show()
    else:
        _print_view(result.rows(), format)
    tell = show if format == "table" else say
    facts = _facts(result.record, result.fit_set.settings.get("branch_prior"))
    for name, value in [*[("tree", result.tree)] * shows_tree, *facts]:
        tell(f"{name:<16}{value}")
    if result.written:
        say(f"Wrote {', '.join(map(str, result.written))}.")


def print_support_of_loci(results: SupportResults, format: Format) -> None:
    if format != "table":
        _print_view(results.rows(), format)
    elif results.loci:
        _print_loci(results.loci)
    if partial := [x.name for x in results.loci if len(x.record.taxa) < x.dataset.n_taxa]:
        say(f"Sequences of gaps alone are left out of {quoted_list(partial)}.")
    if unconverged := [each.name for each in results.loci if not each.converged]:
        say(
            f"The MCMC did not converge on {len(unconverged)} loci, so do not rely on their "
            f"values: {quoted_list(unconverged)}. Run them with a larger budget."
        )
    if results.written:
        place = results.written[0].parent if len(results.written) > 1 else results.written[0]
        say(f"Wrote {len(results.loci)} tree(s) to {place}.")
    elif results.loci:
        say("-o FILE writes each locus's tree on a line, and -o FOLDER/ in a file of its own.")


def _print_loci(loci: Sequence[SupportResult]) -> None:
    columns = [
        "locus",
        "taxa",
        "sites",
        "possible splits",
        "over 0.5",
        f"{_STRONG} or more",
        "samples",
    ]
    counts = [
        (
            len(each.record.taxa) - 3,
            sum(clade.support > MAJORITY for clade in each.record.clades),
            sum(clade.support >= _STRONG for clade in each.record.clades),
        )
        for each in loci
    ]
    table = [
        [
            x.name,
            len(x.record.taxa),
            x.dataset.n_sites,
            *own,
            x.record.n_samples,
            "did not converge" * (not x.converged),
        ]
        for x, own in zip(loci, counts, strict=True)
    ]
    print_table([*columns, ""], table)
    possible, majority, strong = map(sum, zip(*counts, strict=True))
    show(
        f"\nBy {loci[0].record.method}, of {possible:,} possible splits in {len(loci):,} loci, "
        f"{majority:,} have over half the support and {strong:,} have {_STRONG} or more."
    )


def _print_view(rows: list[Row], format: Format) -> None:
    if format == "json":
        rows = [row | {"taxa": json.loads(row["taxa"])} for row in rows]
    print_named(VIEW_COLUMNS["clade_support"], rows, format)


def _facts(record: SupportRecord, prior: str | None) -> Iterator[tuple[str, str]]:
    own = (
        "{method}"
        + " under {model}" * bool(record.model)
        + ", {n:,} trees" * bool(record.n_samples)
    )
    said = _METHODS.get(record.method, own)
    yield "method", said.format(method=record.method, model=record.model, n=record.n_samples)
    if record.parsimony_length is not None:
        count = f"{record.n_shortest_trees}{' or more' * (record.n_shortest_trees == MAX_SHORTEST)}"
        yield (
            "shortest trees",
            f"{count} of length {record.parsimony_length:,}, consistency index "
            f"{_number(record.consistency_index, 4)}, retention index "
            f"{_number(record.retention_index, 4)}",
        )
    if record.method == "mcmc":
        yield "branch prior", str(prior)
        ess = record.min_ess and record.min_ess // 1  # 199.7 must not seem to reach 200.
        yield (
            "diagnostics",
            f"{record.n_steps:,} steps, ASDSF {_number(record.asdsf, 4)}, least ESS "
            f"{_number(ess, 0)}, largest R-hat {_number(record.max_rhat, 3)}, largest split error "
            f"{_number(record.max_split_error, 4)}",
        )
        yield "verdict", str(record.verdict)


def _number(value: float | None, digits: int) -> str:
    return "undefined" if value is None else f"{value:.{digits}f}"


def _print_splits(record: SupportRecord) -> None:
    """The consensus's clades from the smallest, so that a large one can name those within it."""
    everyone = (1 << len(record.taxa)) - 1

    def side(clade: CladeRecord) -> int:
        return min(clade.split, clade.split ^ everyone, key=int.bit_count)

    majority = [clade for clade in record.clades if clade.support > MAJORITY]
    majority.sort(key=lambda clade: side(clade).bit_count())
    rivals = [clade for clade in record.clades if _LEAST_SHOWN <= clade.support <= MAJORITY]
    numbered: list[int] = []
    table: list[list[object]] = []
    for place, clade in enumerate([*majority, *rivals], start=1):
        first, *rest = _lines(_members(side(clade), record.taxa, numbered))
        label = f"[{place}]" if place <= len(majority) else ""
        table.append([label, clade.support, clade.mcse, side(clade).bit_count(), first])
        table += [[None] * 4 + [line] for line in rest]
        if label:
            numbered.append(side(clade))
    if table:
        columns = ["clade", "support", "mcse", "taxa", "smaller side"]
        print_table(columns, table, {"support": 3, "mcse": 3})
    show(f"{len(majority)} of a possible {len(record.taxa) - 3} splits have over half the support.")
    if n_hidden := len(record.clades) - len(majority) - len(rivals):
        show(f"{n_hidden:,} more have 0.01 to {_LEAST_SHOWN}; --format csv lists them.")


def _members(side: int, taxa: Sequence[str], numbered: Sequence[int]) -> list[str]:
    """Every name if they fit on a line, or else the largest numbered clades and the rest."""

    def names(mask: int) -> list[str]:
        return [name for tip, name in enumerate(taxa) if mask >> tip & 1]

    if len(", ".join(names(side))) <= _WIDTH:
        return names(side)
    clades = []
    for place, clade in reversed([*enumerate(numbered, start=1)]):
        if clade & side == clade:
            clades.append(f"[{place}]")
            side ^= clade
    return [*clades, *names(side)]


def _lines(members: Sequence[str]) -> list[str]:
    lines = [members[0]]
    for member in members[1:]:
        if len(lines[-1]) + len(member) + 2 <= _WIDTH:
            lines[-1] += f", {member}"
        else:
            lines[-1] += ","
            lines.append(member)
    return lines
