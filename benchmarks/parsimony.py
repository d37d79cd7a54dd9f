"""The parsimony jackknife against phangorn's random addition and SPR: time, agreement and memory.

python -m benchmarks.parsimony [--seed N] [--replicates N] [--searches N] [ALIGNMENT...]

The simulated alignments are always included, and any that are named are added. Times are CPU
milliseconds for each replicate, without start-up; memory is that of the whole process.

phangorn keeps one resolved tree where we keep the strict consensus of the ties. Its support for a
split should therefore lie between the share of our replicates that have the split and the share
that do not contradict it. "Outside" is the furthest that any split lies beyond that range, in
standard errors; chance alone gives up to about 3. "Difference" is our support less phangorn's, in
points, averaged over the splits to which the two together give at least half.

One SPR search often stops at a longer tree than TBR does, which lowers phangorn's support. With
`--searches`, it keeps the best of several in each replicate.
"""

import math
import statistics
import sys
import tempfile
from pathlib import Path

from benchmarks.inputs import GTR, HKY, alignments, parser_for, size, write_inputs
from benchmarks.measuring import measure, table
from benchmarks.split_masks import as_split
from phylosweep_core.support.frequencies import replicate_support

SIMULATED = [(HKY, 12, 900), (GTR, 50, 1000), ("LG+G4{0.8}", 30, 400), (GTR, 100, 8000)]
N_STARTS = 10

OURS = """
import json, sys, time
import numpy as np
from phylosweep.formats.alignments import read_alignment
from phylosweep.sweep.tuning import tuned_for_fitting
from phylosweep_core.alignments.patterns import site_patterns
from phylosweep_core.parsimony.shortest import shortest_trees
from phylosweep_core.support.jackknife import jackknife
path, alphabet, n, n_starts, seed = sys.argv[1:]
patterns, rng = site_patterns(read_alignment(path, alphabet)), np.random.default_rng(int(seed))
with tuned_for_fitting():
    started = time.process_time()
    replicates = [sorted(each) for each in jackknife(patterns, rng.spawn(int(n)))]
    seconds = time.process_time() - started
    length = shortest_trees(patterns, rng, int(n_starts)).length
print(json.dumps({"seconds": seconds, "length": length, "replicates": replicates}))
"""

THEIRS = r"""
suppressMessages(library(phangorn))
given <- commandArgs(TRUE)
set.seed(as.integer(given[5]))
data <- read.phyDat(given[1], "fasta", type = if (given[2] == "dna") "DNA" else "AA")
search <- function(x) optim.parsimony(random.addition(x), x, rearrangements = "SPR", trace = 0)
shortest <- min(replicate(as.integer(given[4]), fitch(search(data), data)))
weights <- attr(data, "weight")
took <- system.time(trees <- lapply(seq_len(as.integer(given[3])), function(i) {
  kept <- rbinom(length(weights), weights, 1 - exp(-1))
  x <- subset(data, select = which(kept > 0), site.pattern = TRUE)
  attr(x, "weight") <- kept[kept > 0]
  if (given[6] == "1") return(search(x))
  found <- lapply(seq_len(as.integer(given[6])), function(j) search(x))
  found[[which.min(sapply(found, fitch, x))]]
}))
listed <- function(items) paste0("[", paste(items, collapse = ","), "]")
clades <- sapply(trees, function(tree) {
  rows <- sub("t", "", tree$tip.label)
  listed(sapply(prop.part(tree), function(tips) listed(rows[tips])))
})
cat(sprintf('{"seconds": %f, "length": %d, "clades": %s}',
            took[1] + took[2], as.integer(shortest), listed(clades)))
"""


def inner_splits(clades, n_taxa):
    return {as_split(clade, range(n_taxa)) for clade in clades if 1 < len(clade) < n_taxa - 1}


def agreement(taxa, ours, theirs):
    """The furthest outside the range that ties allow, and the mean difference."""
    own, other = (replicate_support(taxa, each).support for each in (ours, theirs))
    n, outside, differences = len(ours), [0.0], []
    for split in own.keys() | other.keys():
        low, value = own.get(split, 0), other.get(split, 0)
        rivals = {each for each in own if each & split not in (0, each, split)}
        high = sum(map(rivals.isdisjoint, ours)) / n
        nearest = min(max(value, low), high)
        if nearest != value:
            pooled = (nearest + value) / 2
            outside.append(abs(nearest - value) / math.sqrt(2 * pooled * (1 - pooled) / n))
        if low + value >= 1:
            differences.append(100 * (low - value))
    return max(outside), statistics.mean(differences or [0])


def compare(row, name, alignment, folder, options):
    data, _ = write_inputs(alignment, folder)
    script = folder / "jackknife.R"
    script.write_text(THEIRS)
    n = options.replicates or (60 if alignment.codes.size > 300_000 else 400)
    arguments = data, alignment.alphabet.name, n, N_STARTS, options.seed
    runs = (
        measure(sys.executable, "-c", OURS, *arguments),
        measure("Rscript", script, *arguments, options.searches),
    )
    ours, theirs = (run.rows for run in runs)
    their_splits = [inner_splits(clades, alignment.n_taxa) for clades in theirs["clades"]]
    outside, difference = agreement(alignment.taxa, ours["replicates"], their_splits)
    ratio = theirs["seconds"] / ours["seconds"]
    row(
        name,
        size(alignment),
        n,
        f"{1000 * theirs['seconds'] / n:.1f}",
        f"{1000 * ours['seconds'] / n:.1f}",
        f"{ratio:.1f}",
        f"{outside:.1f}",
        f"{difference:+.1f}",
        f"{ours['length']:,} / {theirs['length']:,}",
        f"{runs[0].megabytes:.0f} / {runs[1].megabytes:.0f}",
    )
    return ratio


def main():
    parser = parser_for(__doc__)
    parser.add_argument("--replicates", type=int, help="400, or 60 for a large alignment")
    parser.add_argument("--searches", type=int, default=1, help="phangorn's, in each replicate")
    arguments = parser.parse_args()
    row = table(
        *("Alignment", "Taxa x sites", "Replicates", "phangorn, ms", "Ours, ms", "Ratio"),
        *("Outside", "Difference", f"Best of {N_STARTS} starts, ours / theirs"),
        "MB, ours / theirs",
    )
    with tempfile.TemporaryDirectory() as scratch:
        ratios = [
            compare(row, name, alignment, Path(scratch), arguments)
            for name, alignment in alignments(arguments.files, SIMULATED, arguments.seed)
        ]
    print(f"\nGeometric mean {statistics.geometric_mean(ratios):.1f}.")


if __name__ == "__main__":
    main()
