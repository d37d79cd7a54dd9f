"""A slice of `luo2010` on Dask workers, all overheads included, against IQ-TREE on a sample of it.

python -m benchmarks.sweep [--replicates N] [--workers N] [--sample N] [--db NEW_FILE]
"""

import argparse
import random
import statistics
import tempfile
import time
from pathlib import Path

import phylosweep
from benchmarks.measuring import DNA56, PHYLOSWEEP, iqtree, measure, modelfinder_scores
from phylosweep.study.loading import load_study
from phylosweep_core.models.strings import parse_model


def beside_iqtree(condition, db, folder):
    """IQ-TREE's time on the condition's first dataset, and our worst fit less its own."""
    where = "WHERE study = 'luo2010' AND condition = ? AND replicate = 1"
    [topology] = phylosweep.sql(
        f"SELECT topology FROM study_datasets {where}", [condition.label], db=db
    )["topology"]
    ours = phylosweep.sql(
        f"SELECT model, log_likelihood FROM model_fits {where}", [condition.label], db=db
    )
    data, tree = folder / "data.fasta", folder / "data.nwk"
    data.write_text(
        phylosweep.format_alignment(next(condition.source.recipes(1)).load().alignment, "fasta")
    )
    tree.write_text(topology)
    # In ModelFinder's list, the models with unequal frequencies are every second one.
    names = [name + "+FO" * (at % 2) for at, name in enumerate(DNA56.split(","))]
    run = iqtree(
        data, "-te", tree, "-m", "MF", "-mset", ",".join(names), "-mrate", "E,I,G,I+G", "-mfreq", ""
    )
    theirs = modelfinder_scores(run.output)
    assert set(theirs) == {parse_model(name).name for name in ours["model"]}, sorted(theirs)
    return run.cpu_seconds, min(score - theirs[name] for name, score in ours.to_numpy())


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    for name, default in (("--replicates", 10), ("--workers", 2), ("--sample", 30)):
        parser.add_argument(name, type=int, default=default)
    parser.add_argument("--db", help="Keep the results in this new store.")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        db, started = arguments.db or Path(scratch) / "sweep.db", time.monotonic()
        options = ["--replicates", arguments.replicates, "--workers", arguments.workers, "--db", db]
        run = measure(*PHYLOSWEEP, "run", "luo2010", *options)
        seconds = time.monotonic() - started
        [status] = phylosweep.status("luo2010", db=db).itertuples()
        each = run.cpu_seconds / status.done
        print(
            f"{status.done:,} datasets in {seconds:.0f} s; {Path(db).stat().st_size / 1e6:.0f} MB."
        )
        print(f"CPU per dataset, over all processes: {each:.3f} s.")
        print(f"Workers busy: {status.cpu_seconds / seconds / arguments.workers:.1%}.")
        sample = random.Random(1).sample(load_study("luo2010").conditions, arguments.sample)
        times, gaps = zip(*(beside_iqtree(c, db, Path(scratch)) for c in sample), strict=True)
    mean, error = statistics.mean(times), statistics.stdev(times) / len(times) ** 0.5
    print(f"IQ-TREE with +FO: {mean:.2f} +- {error:.2f} s, {mean / each:.1f} times ours.")
    print(f"Our worst fit among those is {min(gaps):+.3f} log units from IQ-TREE's.")


if __name__ == "__main__":
    main()
