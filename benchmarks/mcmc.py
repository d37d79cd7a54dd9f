"""`support --method mcmc` against MrBayes with BEAGLE.

python -m benchmarks.mcmc splits [--seeds N] [--peer-seeds N] [--patience X] ALIGNMENT...
python -m benchmarks.mcmc parameters [--seconds S] ALIGNMENT...

`splits`: JC with Exp(10) lengths. Ours is the whole default command. MrBayes gets `patience` times
as long, and its time is that after which its largest split error stays within 0.03. The truth is
NAME.golden_splits.tsv beside the alignment, or else a longer run of ours with another seed.

`parameters`: GTR+I+G4. Both run for about `seconds`, and one estimator gives both effective sizes.
"""

import argparse
import statistics
import tempfile
from pathlib import Path

import numpy as np

import phylosweep
from benchmarks.inputs import size
from benchmarks.measuring import PHYLOSWEEP, measure, table
from benchmarks.mrbayes import mrbayes
from benchmarks.split_masks import as_split
from phylosweep_core.mcmc.diagnostics import mixing

WANTED_ERROR = 0.03


def ours(path, model, seed, *options):
    command = [*PHYLOSWEEP, "support", path, "--method", "mcmc", "--model", model, "--seed", seed]
    return measure(*command, "--format", "json", *options)


def our_splits(path, taxa, seed, *options):
    run = ours(path, "JC", seed, "--branch-prior", "exp:10", *options)
    return run, {as_split(row["taxa"], taxa): row["support"] for row in run.rows}


def reference(path, taxa):
    golden = path.with_suffix(".golden_splits.tsv")
    if not golden.exists():
        return our_splits(path, taxa, 0, "--split-error", 0.006)[1]
    rows = [line.split("\t") for line in golden.read_text().splitlines()[1:]]
    return {as_split(side.split(","), taxa): float(support) for support, _, side in rows}


def largest_error(found, truth):
    return max(abs(found.get(split, 0) - truth.get(split, 0)) for split in {*found, *truth})


def mrbayes_for(seconds, alignment, model, seed, folder):
    pilot = mrbayes(alignment, model, 2000, seed, folder)
    return mrbayes(alignment, model, 50 * int(40 * seconds / pilot.cpu_seconds), seed, folder)


def time_to_settle(run, truth):
    """With whether it did. If not, the time is all that it had."""
    shares = np.arange(1, 51) / 50
    errors = np.array([largest_error(run.support(share), truth) for share in shares])
    last_miss = max(shares[errors > WANTED_ERROR], default=0)
    return run.cpu_seconds * min(last_miss + shares[0], 1), last_miss < 1


def compare_splits(row, path, alignment, arguments, folder):
    truth = reference(path, alignment.taxa)
    runs = [our_splits(path, alignment.taxa, arguments.seed + at) for at in range(arguments.seeds)]
    errors = [largest_error(found, truth) for _, found in runs]
    seconds = statistics.median(run.cpu_seconds for run, _ in runs)
    theirs = [
        mrbayes_for(arguments.patience * seconds, alignment, "JC", arguments.seed + at, folder)
        for at in range(arguments.peer_seeds)
    ]
    times = sorted(time_to_settle(run, truth) for run in theirs)
    row(
        path.stem,
        size(alignment),
        f"{seconds:.1f}",
        f"{statistics.median(errors):.3f}, {max(errors):.3f}",
        f"{sum(run.rows[0]['converged'] for run, _ in runs)} of {len(runs)}",
        ", ".join(">" * (not settled) + f"{time:.0f}" for time, settled in times),
        ", ".join(f"{largest_error(run.support(), truth):.3f}" for run in theirs),
        f"{statistics.median(time for time, _ in times) / seconds:.1f}",
        f"{max(run.megabytes for run, _ in runs):.0f} / {theirs[0].megabytes:.0f}",
    )


def compare_parameters(row, path, alignment, arguments, folder):
    options = "--budget", arguments.seconds / 60, "--trace", folder / path.stem
    run = ours(path, "GTR+I+G4", 1, *options)
    tables = [each.read_text().splitlines()[1:] for each in folder.glob(f"{path.stem}.*.p")]
    traces = np.array([np.loadtxt(lines[1:]) for lines in tables])[..., 3:]
    theirs = mrbayes_for(arguments.seconds, alignment, "GTR+I+G4", 1, folder)
    # Both have the tree's length, six rates, four frequencies, the shape and p_inv, in that order.
    both = traces, theirs.traces[..., 2:]
    sizes = [mixing(each)[0] for each in both]
    errors = [each.std(axis=(0, 1)) / np.sqrt(n) for each, n in zip(both, sizes, strict=True)]
    gaps = (both[0].mean(axis=(0, 1)) - both[1].mean(axis=(0, 1))) / np.hypot(*errors)
    rates = sizes[0].min() / run.cpu_seconds, sizes[1].min() / theirs.cpu_seconds
    row(
        path.stem,
        size(alignment),
        f"{rates[1]:.2f}",
        f"{rates[0]:.1f}",
        f"{rates[0] / rates[1]:.0f}",
        f"{abs(gaps).max():.1f}",
        f"{run.megabytes:.0f} / {theirs.megabytes:.0f}",
    )


JOBS = {
    "splits": (
        compare_splits,
        "Ours, s | Our error: median, worst | Converged | MrBayes, s | Its last error | Ratio",
    ),
    "parameters": (
        compare_parameters,
        "Least ESS a second: MrBayes | Ours | Ratio | Largest z between the means",
    ),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("job", choices=JOBS)
    parser.add_argument("files", nargs="*", metavar="ALIGNMENT", type=Path)
    parser.add_argument("--seed", type=int, default=1, help="the first")
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--peer-seeds", type=int, default=3)
    parser.add_argument("--patience", type=float, default=8)
    parser.add_argument("--seconds", type=float, default=40)
    arguments = parser.parse_args()
    compare, headings = JOBS[arguments.job]
    row = table("Alignment", "Taxa x sites", *headings.split(" | "), "MB, ours / theirs")
    with tempfile.TemporaryDirectory() as scratch:
        for path in arguments.files:
            compare(row, path, phylosweep.read_alignment(path), arguments, Path(scratch))


if __name__ == "__main__":
    main()
