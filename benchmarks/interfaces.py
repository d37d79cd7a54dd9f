"""Each feature through the command line, Python and a sweep: CPU seconds, and peak MB.

python -m benchmarks.interfaces [--seed N] [ALIGNMENT...]

A small and a larger simulated alignment are always included. The Python call leaves out imports.
"""

import tempfile
from pathlib import Path

from benchmarks.features import FEATURES
from benchmarks.inputs import GTR, HKY, alignments, parser_for, size, written
from benchmarks.measuring import table


def main():
    asked = parser_for(__doc__).parse_args()
    row = table("Alignment", "Taxa x sites", "Feature", "Command", "Python", "Sweep")
    for name, alignment in alignments(asked.files, [(HKY, 10, 500), (GTR, 30, 5000)], asked.seed):
        with tempfile.TemporaryDirectory() as scratch:
            data = written(alignment, Path(scratch) / "data.fasta")
            for title, feature in FEATURES.items():
                swept = "-" if feature.earlier is None else feature.in_a_sweep(data)
                runs = feature.as_command(data), feature.in_python(data), swept
                row(name, size(alignment), title, *runs)


if __name__ == "__main__":
    main()
