"""How long the shortest commands take, beside the time to import NumPy.

python -m benchmarks.start_up [--seed N] [ALIGNMENT...]

Two tiny simulated alignments are always included. Each time is the least of ten runs, and NumPy has
one BLAS thread, as it has in our commands.
"""

import os
import sys
import tempfile
from pathlib import Path

from benchmarks.inputs import HKY, parser_for, simulated, written
from benchmarks.measuring import PHYLOSWEEP, measure, table


def main():
    asked = parser_for(__doc__).parse_args()
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    numpy = measure(sys.executable, "-c", "import numpy", repeats=10)
    row = table("Command", "Seconds", "Times NumPy's import", "MB")
    row("`python -c 'import numpy'`", f"{numpy.cpu_seconds:.3f}", 1, f"{numpy.megabytes:.0f}")
    with tempfile.TemporaryDirectory() as scratch:
        tiny = [
            written(simulated(HKY, *size, asked.seed), Path(scratch) / "{}x{}.fasta".format(*size))
            for size in ((4, 50), (6, 200))
        ]
        for words in [["--help"], *(["select", Path(each)] for each in tiny + asked.files)]:
            run = measure(*PHYLOSWEEP, *words, repeats=10)
            shown = " ".join(getattr(word, "name", word) for word in words)
            ratio = run.cpu_seconds / numpy.cpu_seconds
            row(f"`{shown}`", f"{run.cpu_seconds:.3f}", f"{ratio:.1f}", f"{run.megabytes:.0f}")


if __name__ == "__main__":
    main()
