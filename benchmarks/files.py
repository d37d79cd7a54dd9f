"""Reading alignments in each format, `check` on many loci, and the search for similar names.

python -m benchmarks.files [--seed N]

Times are CPU seconds. Those of `check` are for the whole process.
"""

import argparse
import secrets
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.measuring import PHYLOSWEEP, measure
from phylosweep.formats.alignments import parse_alignment
from phylosweep_core.alignments.near_names import near_matches
from tests.formats.writers import FORMATS


def random_rows(n_taxa, n_sites, rng):
    changed = rng.random((n_taxa, n_sites)) < 0.08
    codes = np.where(changed, rng.integers(5, size=changed.shape), rng.integers(4, size=n_sites))
    letters = np.frombuffer(b"ACGT-", np.uint8)[codes]
    return {f"taxon_{at}": row.tobytes().decode() for at, row in enumerate(letters)}


def seconds(function, *arguments):
    started = time.process_time()
    function(*arguments)
    return time.process_time() - started


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6))
    seed = parser.parse_args().seed
    rng = np.random.default_rng(seed)
    print(f"Seed {seed}, 100 sites to a line.\n{'format':22}128 x 29,198   16 x 800")
    sizes = [random_rows(128, 29_198, rng), random_rows(16, 800, rng)]
    for name, format in FORMATS.items():
        large, small = (seconds(parse_alignment, format.write(r, 100).encode(), "") for r in sizes)
        print(f"{name:22}{large:12.3f}{small:11.5f}")
    with tempfile.TemporaryDirectory() as folder:
        for locus in range(500):
            write = FORMATS["nexus" if locus % 2 else "fasta"].write
            Path(folder, f"locus{locus}").write_text(write(random_rows(16, 800, rng), 800))
        print("check, 500 loci of 16 x 800:", measure(*PHYLOSWEEP, "check", folder))
    for n_names in 2_000, 20_000:
        loci = [["".join(rng.choice(list("abcdefghij"), 20))] for _ in range(n_names)]
        print(f"{n_names:,} names: {seconds(near_matches, loci):.3f}")


if __name__ == "__main__":
    main()
