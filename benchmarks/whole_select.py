"""`select` against ModelFinder as whole processes, each with its own default tree.

python -m benchmarks.whole_select [--seed N] [--patience X] [ALIGNMENT...]

The models are the same: 56 for DNA, with each program's default way to estimate frequencies, or 64
for protein. The trees differ, so the quality is the difference in the best BIC; below 0, ours is
better. IQ-TREE is stopped after `--patience` times our time, if that is over half a minute.
"""

import re
import tempfile
from pathlib import Path

from benchmarks.inputs import GTR, HKY, alignments, parser_for, plainly_named, size, written
from benchmarks.measuring import PHYLOSWEEP, iqtree, measure, table
from benchmarks.model_selection import PROTEIN64, THEIRS
from phylosweep_core.models.strings import parse_model

MODELS = {"dna": "dna56", "protein": ",".join(PROTEIN64)}


def main():
    parser = parser_for(__doc__)
    parser.add_argument("--patience", type=float, default=3)
    asked = parser.parse_args()
    row = table(
        *("Alignment", "Taxa x sites", "IQ-TREE, s", "Ours, s", "Ratio", "Its choice", "Ours"),
        *("BIC, ours less its", "MB, ours / theirs"),
    )
    for name, alignment in alignments(asked.files, [(HKY, 25, 500), (GTR, 60, 2000)], asked.seed):
        alphabet = alignment.alphabet.name
        with tempfile.TemporaryDirectory() as scratch:
            data = written(plainly_named(alignment), Path(scratch) / "data.fasta")
            select = ["select", data, "--models", MODELS[alphabet], "--workers", 1]
            ours = measure(*PHYLOSWEEP, *select, "--format", "json")
            seconds = max(30, asked.patience * ours.cpu_seconds)
            theirs = iqtree(data, "-m", "MF", *THEIRS[alphabet], seconds=seconds)
        best = min(ours.rows, key=lambda each: each["bic"])
        scores = re.findall(r"^\s*\d+\s+(\S+)\s+[\d.]+\s+\d+ .* ([\d.]+)$", theirs.output, re.M)
        model, bic = min(scores, key=lambda each: float(each[1]), default=("", ""))
        over = ">" * ("Best-fit model" not in theirs.output)
        row(
            *(name, size(alignment), f"{over}{theirs.cpu_seconds:.2f}", f"{ours.cpu_seconds:.2f}"),
            f"{over}{theirs.cpu_seconds / ours.cpu_seconds:.1f}",
            "-" if over else parse_model(model).name,
            best["model"],
            "-" if over else f"{best['bic'] - float(bic):+.1f}",
            f"{ours.megabytes:.0f} / {theirs.megabytes:.0f}",
        )


if __name__ == "__main__":
    main()
