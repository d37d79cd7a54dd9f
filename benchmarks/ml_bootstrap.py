"""`support --method ml-bootstrap` against IQ-TREE's `-b`, under GTR+F+G4.

python -m benchmarks.ml_bootstrap [--seed N] [--replicates N] [ALIGNMENT...]

The first table compares whole processes, each with its own resamples and its search of the original
data. For the second we search IQ-TREE's own resamples, so that only the searches differ.
"""

import statistics
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np

import phylosweep
from benchmarks.inputs import GTR, HKY, alignments, parser_for, size, write_inputs
from benchmarks.measuring import PHYLOSWEEP, iqtree, measure, table
from benchmarks.split_masks import as_split
from phylosweep.formats.trees import parse_tree, read_tree
from phylosweep_core.alignments.patterns import site_patterns
from phylosweep_core.fitting.fitter import fit_models
from phylosweep_core.models.composite import parse_composite
from phylosweep_core.search.inference import Inference
from phylosweep_core.support.ml_bootstrap import refitted, resolved_splits
from phylosweep_core.trees.topology import on_taxa

MODEL = "GTR+F+G4"
SIMULATED = [(GTR, 16, 300), (HKY, 20, 1000), (GTR, 30, 300)]
SAME_HEIGHT = 0.1
"""Trees within this many log units count as equally good."""


def run_iqtree(data, alignment, n_replicates, seed):
    """The run, and the patterns and tree of each resample."""
    for old in data.parent.glob("*.iq.*"):
        old.unlink()
    run = iqtree(data, "-m", MODEL, "-seed", seed, "-b", n_replicates, "-wba", "-wbtl")
    lines = data.with_suffix(".iq.bootaln").read_text().splitlines(keepends=True)
    resamples, one, size = [], data.with_name("resample.phy"), alignment.n_taxa + 1
    for first in range(0, len(lines), size):
        one.write_text("".join(lines[first : first + size]))
        resamples.append(site_patterns(phylosweep.read_alignment(one)))
    newicks = data.with_suffix(".iq.boottrees").read_text().splitlines()
    return (
        run,
        resamples,
        [on_taxa(parse_tree(each, "IQ-TREE"), alignment.taxa) for each in newicks],
    )


def run_ours(data, taxa, n_replicates, seed):
    """The run, and each split's support."""
    options = ["--model", MODEL, "--replicates", n_replicates, "--seed", seed, "--workers", 1]
    run = measure(
        *PHYLOSWEEP, "support", data, "--method", "ml-bootstrap", *options, "--format", "json"
    )
    return run, Counter({as_split(row["taxa"], taxa): row["support"] for row in run.rows})


def z_scores(ours, theirs, n):
    """Of the splits whose pooled support is far enough from 0 and 1 for the normal law."""
    pooled = {split: (ours[split] + theirs[split]) / 2 for split in {*ours, *theirs}}
    return np.array(
        [
            (ours[split] - theirs[split]) / np.sqrt(2 * p * (1 - p) / n)
            for split, p in pooled.items()
            if min(p, 1 - p) * 2 * n >= 5
        ]
    )


def compare(row, name, alignment, folder, seed, n):
    """Prints a row, and gives that of the paired table, the ratio of times and the z-scores."""
    data, start = write_inputs(alignment, folder)
    alignment, rng = phylosweep.read_alignment(data), np.random.default_rng(seed)
    theirs, resamples, trees = run_iqtree(data, alignment, n, seed)
    # IQ-TREE keeps branches of no length, so they are collapsed as ours are.
    replicates = [resolved_splits(tree, alignment.n_sites) for tree in trees]
    ours, support = run_ours(data, alignment.taxa, n, seed)
    start = on_taxa(read_tree(start), alignment.taxa)
    inferred = Inference(alignment, start, lambda _: rng, True).infer(parse_composite(MODEL))
    best = resolved_splits(inferred.fit.tree, alignment.n_sites)

    def held(samples):
        """The percentage of the ML tree's splits that each tree has: its mean is their support."""
        return np.array([100 * len(best & each) / len(best) for each in samples])

    counts = Counter(split for each in replicates for split in each)
    z = z_scores(support, Counter({split: count / n for split, count in counts.items()}), n)
    difference = 100 * statistics.mean(support[split] for split in best) - held(replicates).mean()
    ratio = theirs.cpu_seconds / ours.cpu_seconds
    row(
        name,
        size(alignment),
        f"{theirs.cpu_seconds:.1f}",
        f"{ours.cpu_seconds:.1f}",
        f"{ratio:.1f}",
        len(z),
        f"{abs(z).max(initial=0):.1f}",
        f"{difference:+.1f} ± {held(replicates).std(ddof=1) * np.sqrt(2 / n):.1f}",
        f"{ours.megabytes:.0f} / {theirs.megabytes:.0f}",
    )

    fits = [refitted(inferred, each, rng).fit for each in resamples]
    found = [resolved_splits(fit.tree, alignment.n_sites) for fit in fits]
    # IQ-TREE stops fitting sooner, so its own scores would make its trees look worse than they are.
    gaps = np.array(
        [
            fit.log_likelihood - fit_models(each, tree, fit.model.models)[0].log_likelihood
            for fit, each, tree in zip(fits, resamples, trees, strict=True)
        ]
    )
    differs = np.array([a != b for a, b in zip(found, replicates, strict=True)])
    differences = held(found) - held(replicates)
    paired = (
        name,
        n,
        (~differs).sum(),
        (differs & (gaps > SAME_HEIGHT)).sum(),
        (differs & (gaps < -SAME_HEIGHT)).sum(),
        f"{differences.mean():+.1f} ± {differences.std(ddof=1) / np.sqrt(n):.1f}",
    )
    return paired, ratio, z


def main():
    parser = parser_for(__doc__)
    parser.add_argument("--replicates", type=int, default=20)
    arguments = parser.parse_args()
    row = table(
        *("Alignment", "Taxa x sites", "IQ-TREE, s", "Ours, s", "Ratio", "Splits tested"),
        *("Largest z", "Support less IQ-TREE's, points", "MB, ours / theirs"),
    )
    with tempfile.TemporaryDirectory() as scratch:
        results = [
            compare(row, name, alignment, Path(scratch), arguments.seed, arguments.replicates)
            for name, alignment in alignments(arguments.files, SIMULATED, arguments.seed)
        ]
    paired, ratios, z = zip(*results, strict=True)
    z = np.concatenate(z)
    print(f"\nGeometric mean {statistics.geometric_mean(ratios):.1f}.")
    print(
        f"Over {len(z)} splits z has a root mean square of {np.sqrt(np.mean(z * z)):.2f}, and "
        f"{(abs(z) > 1.96).sum()} lie beyond 1.96; chance gives 1 and {0.05 * len(z):.1f}."
    )
    print("Differences in support are means over the ML tree's splits, with standard errors.\n")
    row = table(
        *("Alignment", "Resamples", "Same tree", "Ours better", "IQ-TREE's better"),
        "Support less IQ-TREE's, points",
    )
    for cells in paired:
        row(*cells)


if __name__ == "__main__":
    main()
