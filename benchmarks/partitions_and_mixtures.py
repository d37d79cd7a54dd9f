"""The four models of `liu2023`, each with its tree search, against IQ-TREE.

python -m benchmarks.partitions_and_mixtures [--datasets N] [--seed N]

Each dataset is a new replicate of a random condition, so no fit is shared among them. Our time is
that of the whole analysis within one process, rEKL included; IQ-TREE's is of its four processes.
"""

import argparse
import random
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

import phylosweep
from benchmarks.measuring import best_score, iqtree, table
from phylosweep.analyses.analysis import Workbench
from phylosweep.study.loading import load_study
from phylosweep.sweep.tuning import tuned_for_fitting


def compare(condition, replicate, folder):
    """(models, 3): our log-likelihood less IQ-TREE's, its time, and our time shared out evenly."""
    *_, recipe = condition.source.recipes(replicate)
    bench, analysis = Workbench(recipe, {}), condition.analyses["compare"]
    alignment, started = bench.dataset.alignment, time.process_time()
    fits = bench.findings(analysis).fit_set.fits
    seconds = time.process_time() - started

    order = analysis.partitioning.blocks(bench.dataset).site_blocks.argsort(kind="stable")
    data, parts = folder / "data.fasta", folder / "parts"
    data.write_text(
        phylosweep.format_alignment(replace(alignment, codes=alignment.codes[:, order]), "fasta")
    )
    parts.write_text("DNA, one = 1-1000\nDNA, two = 1001-2000\n")
    options = {
        "P-LEL": ["-p", parts, "-m", "GTR+FO"],
        "P-UEL": ["-Q", parts, "-m", "GTR+FO"],
        "M-UGP": ["-m", "GTR+FO*H2"],
        "M-LGP": ["-m", "GTR+FO+H2"],
    }
    runs = [iqtree(data, "-seed", replicate, *options[fit.model]) for fit in fits]
    return [
        (fit.log_likelihood - best_score(run.output), run.cpu_seconds, seconds / len(fits))
        for fit, run in zip(fits, runs, strict=True)
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--datasets", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    conditions = load_study("liu2023").conditions
    sample = random.Random(arguments.seed).choices(conditions, k=arguments.datasets)
    with tempfile.TemporaryDirectory() as scratch, tuned_for_fitting():
        results = [compare(each, at + 1, Path(scratch)) for at, each in enumerate(sample)]
    gaps, theirs, ours = np.array(results).T
    row = table("Model", "IQ-TREE, s", "More than 0.1 below it", "More than 0.1 above it", "Worst")
    labels = [label for label, _ in conditions[0].analyses["compare"].requests]
    for label, gap, seconds in zip(labels, gaps, theirs, strict=True):
        counts = (gap < -0.1).sum(), (gap > 0.1).sum()
        row(label, f"{seconds.mean():.2f}", *counts, f"{gap.min():+.2f}")
    print(f"\nAll four within 0.1 or better: {(gaps > -0.1).all(axis=0).sum()} of {len(sample)}.")
    print(f"Ours: {ours.sum(axis=0).mean():.2f} s in all. Ratio {theirs.sum() / ours.sum():.1f}.")


if __name__ == "__main__":
    main()
