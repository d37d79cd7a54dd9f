"""`fit` with a tree search against IQ-TREE's default search, under GTR+F+G4.

python -m benchmarks.tree_search [--seed N] [--runs N] [ALIGNMENT...]

IQ-TREE runs once on each alignment, and we run with several seeds. Times are of whole processes.
"""

import statistics
import tempfile
from pathlib import Path

from benchmarks.inputs import GTR, HKY, alignments, parser_for, size, write_inputs
from benchmarks.measuring import PHYLOSWEEP, best_score, iqtree, measure, table

SIMULATED = [(HKY, 20, 1000), (GTR, 50, 500), (GTR, 100, 1000)]


def compare(row, name, alignment, folder, seed, n_runs):
    data, _ = write_inputs(alignment, folder)
    theirs = iqtree(data, "-m", "GTR+F+G4", "-seed", seed)
    fit = [*PHYLOSWEEP, "fit", data, "--model", "GTR+F+G4", "--format", "json", "--seed"]
    runs = [measure(*fit, seed + run) for run in range(n_runs)]
    seconds = statistics.mean(run.cpu_seconds for run in runs)
    gaps = [run.rows[0]["log_likelihood"] - best_score(theirs.output) for run in runs]
    row(
        name,
        size(alignment),
        f"{theirs.cpu_seconds:.1f}",
        f"{seconds:.1f}",
        f"{theirs.cpu_seconds / seconds:.1f}",
        f"{min(gaps):+.2f} to {max(gaps):+.2f}",
        f"{max(run.megabytes for run in runs):.0f} / {theirs.megabytes:.0f}",
    )
    return theirs.cpu_seconds / seconds, gaps


def main():
    parser = parser_for(__doc__)
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    row = table(
        *("Alignment", "Taxa x sites", "IQ-TREE, s", "Ours, s", "Ratio"),
        *("lnL less IQ-TREE's", "MB, ours / theirs"),
    )
    with tempfile.TemporaryDirectory() as scratch:
        results = [
            compare(row, name, alignment, Path(scratch), arguments.seed, arguments.runs)
            for name, alignment in alignments(arguments.files, SIMULATED, arguments.seed)
        ]
    gaps = [gap for _, each in results for gap in each]
    print(f"\nGeometric mean {statistics.geometric_mean(ratio for ratio, _ in results):.1f}.")
    print(f"Within 1 log unit or better: {sum(gap > -1 for gap in gaps)} of {len(gaps)} runs.")


if __name__ == "__main__":
    main()
