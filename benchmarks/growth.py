"""How each feature's cost grows at ten times the taxa, the sites and the loci.

python -m benchmarks.growth [--seed N]

The base is one locus of 8 taxa and 1,000 sites. Times are of the Python call, without imports. Each
larger cell gives the time over the base's, and the peak MB.
"""

import tempfile
from pathlib import Path

from benchmarks.features import FEATURES
from benchmarks.inputs import HKY, parser_for, simulated, written
from benchmarks.measuring import table

SIZES = {
    "Base: s (MB)": (8, 1000, 1),
    "80 taxa": (80, 1000, 1),
    "10,000 sites": (8, 10_000, 1),
    "10 loci": (8, 1000, 10),
}


def main():
    seed = parser_for(__doc__).parse_args().seed
    with tempfile.TemporaryDirectory() as scratch:
        folders = [Path(scratch) / str(number) for number in range(len(SIZES))]
        for folder, (n_taxa, n_sites, n_loci) in zip(folders, SIZES.values(), strict=True):
            folder.mkdir()
            for locus in range(n_loci):
                written(simulated(HKY, n_taxa, n_sites, seed + locus), folder / f"{locus}.fasta")
        row = table("Feature", *SIZES)
        for title, feature in FEATURES.items():
            base, *larger = map(feature.in_python, folders)
            row(title, base, *(each.times(base) for each in larger))


if __name__ == "__main__":
    main()
