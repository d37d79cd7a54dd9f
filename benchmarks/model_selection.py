"""`select` on a fixed topology against IQ-TREE's ModelFinder: time, quality and memory.

python -m benchmarks.model_selection [--protein] [--seed N] [ALIGNMENT...]

The simulated alignments are always included, and any that are named are added. Nothing else should
be running. A fresh seed gives alignments that nothing was tuned on.
"""

import statistics
import tempfile
from pathlib import Path

from benchmarks.inputs import GTR, HKY, alignments, parser_for, size, write_inputs
from benchmarks.measuring import DNA56, after_start_up, iqtree, modelfinder_scores, table
from phylosweep_core.models.protein import SMS_MATRICES
from phylosweep_core.models.strings import parse_model

SIMULATED = {
    "dna": [(HKY, 12, 900), ("JC", 30, 1000), (HKY, 30, 1000), (GTR, 30, 1000), (GTR, 100, 8000)],
    "protein": [("WAG+G4{0.8}", 12, 300), ("LG+I{0.1}+G4{0.8}", 40, 400)],
}
MATRICES = [name for name in SMS_MATRICES if name != "AB"]  # IQ-TREE 2.0 lacks AB.
PROTEIN64 = [m + r for m in MATRICES for r in ("+G4", "+I+G4", "+F+G4", "+F+I+G4")]
OURS = {
    "dna": ["--models", "dna56", "--frequencies", "counted"],
    "protein": ["--models", ",".join(PROTEIN64)],
}
THEIRS = {
    "dna": ["-mset", DNA56, "-mrate", "E,I,G,I+G"],
    "protein": ["-mset", ",".join(MATRICES), "-mrate", "G,I+G", "-mfreq", "FU,F"],
}


def nesting_shortfall(rows):
    """The most by which any model scores below one nested in it."""
    fits = [(parse_model(row["model"]), row["log_likelihood"]) for row in rows]
    return max(inner - outer for a, outer in fits for b, inner in fits if a.contains(b))


def compare(row, alphabet, name, alignment, folder):
    data, tree = write_inputs(alignment, folder)
    small = alignment.codes.size < 100_000
    select = ["select", data, "--tree", tree, "--workers", 1, "--format", "json"]
    ours, seconds = after_start_up(folder, *select, *OURS[alphabet], repeats=3 if small else 1)
    theirs = iqtree(data, "-te", tree, "-m", "MF", *THEIRS[alphabet])
    scores = modelfinder_scores(theirs.output)
    gaps = [
        row["log_likelihood"] - scores[row["model"]] for row in ours.rows if row["model"] in scores
    ]
    shortfall, ml_cost = nesting_shortfall(ours.rows), "-"
    if alphabet == "dna":
        ml, ml_seconds = after_start_up(
            folder, *select, "--models", "dna56", repeats=3 if small else 1
        )
        shortfall = max(shortfall, nesting_shortfall(ml.rows))
        ml_cost = f"{ml_seconds / seconds:.2f}"
    row(
        name,
        size(alignment),
        f"{theirs.cpu_seconds:.2f}",
        f"{seconds:.2f}",
        f"{theirs.cpu_seconds / seconds:.1f}",
        f"{theirs.cpu_seconds / ours.cpu_seconds:.1f}",
        ml_cost,
        f"{min(gaps):+.3f} to {max(gaps):+.2f} ({len(gaps)})",
        f"{shortfall:.3f}",
        f"{ours.megabytes:.0f} / {theirs.megabytes:.0f}",
    )
    return theirs.cpu_seconds / seconds


def main():
    parser = parser_for(__doc__)
    parser.add_argument("--protein", action="store_true")
    arguments = parser.parse_args()
    alphabet = "protein" if arguments.protein else "dna"
    with tempfile.TemporaryDirectory() as scratch:
        row = table(
            *("Alignment", "Taxa x sites", "IQ-TREE, s", "Ours, s", "Ratio", "With start-up"),
            *("ML / counted", "lnL less IQ-TREE's (models)", "Nesting shortfall"),
            "MB, ours / theirs",
        )
        ratios = [
            compare(row, alphabet, name, alignment, Path(scratch))
            for name, alignment in alignments(arguments.files, SIMULATED[alphabet], arguments.seed)
        ]
    print(f"\nGeometric mean {statistics.geometric_mean(ratios):.1f}, least {min(ratios):.1f}.")


if __name__ == "__main__":
    main()
