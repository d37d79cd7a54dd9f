"""`select` on a large alignment: memory, a second worker, and growth with patterns and taxa.

python -m benchmarks.size [--seed N] [ALIGNMENT...]

Without a file it takes a simulated alignment. A part has the first taxa, or every fourth site. It
needs two idle cores.
"""

import tempfile
import time
from dataclasses import replace
from pathlib import Path

from benchmarks.inputs import GTR, alignments, parser_for, size, written
from benchmarks.measuring import PHYLOSWEEP, measure, table
from phylosweep_core.alignments.patterns import site_patterns


def main():
    asked = parser_for(__doc__).parse_args()
    row = table(
        *("Alignment", "Taxa x sites", "Patterns", "Workers", "Elapsed, s", "CPU, s", "MB"),
        "CPU microseconds a taxon and pattern",
    )
    for name, whole in alignments(
        asked.files, [(GTR, 128, 20_000)] * (not asked.files), asked.seed
    ):
        few = whole.n_taxa // 4
        parts = [
            (replace(whole, taxa=whole.taxa[:few], codes=whole.codes[:few]), 1),
            (replace(whole, codes=whole.codes[:, ::4]), 1),
            (whole, 1),
            (whole, 2),
        ]
        for part, n_workers in parts:
            with tempfile.TemporaryDirectory() as scratch:
                data, started = written(part, Path(scratch) / "data.fasta"), time.monotonic()
                run = measure(*PHYLOSWEEP, "select", data, "--workers", n_workers)
            elapsed, n_patterns = time.monotonic() - started, site_patterns(part).n_patterns
            row(
                *(name, size(part), f"{n_patterns:,}", n_workers, f"{elapsed:.1f}"),
                *(f"{run.cpu_seconds:.1f}", f"{run.megabytes:.0f}"),
                f"{1e6 * run.cpu_seconds / part.n_taxa / n_patterns:.1f}",
            )


if __name__ == "__main__":
    main()
