"""What the reports on a locus share."""

from phylosweep.cli.output import show
from phylosweep_store.records import DatasetRecord
from phylosweep_store.rows import Row


def print_caution(row: Row) -> None:
    if row["n_short_edges"]:
        show(
            f"\nUnder {row['model']}, {row['n_short_edges']} edge(s) have fewer than 5 expected "
            "substitutions. With such edges AIC is biased (Liu et al. 2023)."
        )


def heading(name: str, data: DatasetRecord) -> str:
    alphabet = "DNA" if data.alphabet == "dna" else data.alphabet
    sizes = f"{data.n_taxa:,} taxa, {data.n_sites:,} sites, {data.n_patterns:,} patterns"
    return f"{name}: {alphabet}, {sizes}\n"
