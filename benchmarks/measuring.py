"""Run a program, and measure its CPU time and peak memory."""

import json
import re
import resource
import subprocess
import sys
from dataclasses import dataclass, replace
from pathlib import Path

from phylosweep_core.models.strings import parse_model

PHYLOSWEEP = [sys.executable, "-m", "phylosweep"]
DNA56 = "JC,F81,K80,HKY,TNe,TN,K81,K81u,TIMe,TIM,TVMe,TVM,SYM,GTR"


@dataclass(frozen=True)
class Measured:
    cpu_seconds: float
    megabytes: float
    output: str

    @property
    def rows(self):
        return json.loads(self.output)

    def __str__(self):
        return f"{self.cpu_seconds:.2f} ({self.megabytes:.0f})"

    def times(self, base):
        return f"{self.cpu_seconds / base.cpu_seconds:.1f}x ({self.megabytes:.0f})"


def measure(*command, repeats=1, statuses=(0,), folder=None):
    """The fastest of several runs. The time includes that of any processes that it waits for."""
    runs = []
    for _ in range(repeats):
        before = _children_seconds()
        # GNU time is small; a process forked from this one would inherit our peak memory.
        words = ["time", "-f", "%M", *map(str, command)]
        run = subprocess.run(words, capture_output=True, text=True, cwd=folder)
        if run.returncode not in statuses:
            sys.exit(f"This failed: {' '.join(words)}\n{run.stderr}")
        megabytes = int(run.stderr.split()[-1]) / 1024
        runs.append(Measured(_children_seconds() - before, megabytes, run.stdout))
    return min(runs, key=lambda run: run.cpu_seconds)


def timed_call(function, arguments, keywords, folder):
    """A function of the Python API in a process of its own, with its imports left out."""
    call = json.dumps([function, arguments, keywords])
    run = measure(sys.executable, "-c", _CALLED, call, folder=folder)
    return replace(run, cpu_seconds=float(run.output))


def table(*headings):
    """Prints the head of a Markdown table, and gives the function that prints a row."""

    def row(*cells):
        print(f"| {' | '.join(map(str, cells))} |", flush=True)

    row(*headings)
    print("|---" * len(headings) + "|")
    return row


def _children_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def iqtree(alignment, *options, seconds=0):
    """IQ-TREE on one thread; the output is its log. Given `seconds`, it is stopped after them."""
    prefix = Path(alignment).with_suffix(".iq")
    command = ["iqtree2", "-s", alignment, "-keep-ident", "-nt", 1, "-pre", prefix, "-redo"]
    return measure("timeout", seconds, *command, *options, statuses=(0, 124))


def best_score(log):
    return float(re.search(r"BEST SCORE FOUND : (\S+)", log)[1])


def modelfinder_scores(log):
    """Each model's log-likelihood, by our name for it."""
    rows = re.findall(r"^\s*\d+\s+(\S+)\s+([\d.]+)\s+\d+\s+[\d.]+\s+[\d.]+\s+[\d.]+$", log, re.M)
    return {parse_model(name).name: -float(score) for name, score in rows}


def after_start_up(folder, *arguments, repeats=1):
    """A phylosweep command as a whole process, and its CPU seconds less start-up.

    Subtracting two noisy processes would swamp a small job, so the process first runs `select` on
    three tiny sequences, which imports everything, and then times the real command itself.
    """
    alignment, tree, clock = folder / "tiny.fasta", folder / "tiny.nwk", folder / "seconds"
    alignment.write_text(">a\nACGT\n>b\nACGT\n>c\nACGA\n")
    tree.write_text("(a,b,c);")
    clock.write_text("")
    whole = measure(
        sys.executable, "-c", _TIMED, alignment, tree, clock, *arguments, repeats=repeats
    )
    return whole, min(map(float, clock.read_text().split()))


_CALLED = """
import builtins, json, os, sys, time
os.environ["OPENBLAS_NUM_THREADS"] = "1"
import phylosweep
name, arguments, keywords = json.loads(sys.argv[1])
function, load, depth, importing = getattr(phylosweep, name), builtins.__import__, 0, 0.0
def timed_import(*what, **how):
    global depth, importing
    depth, before = depth + 1, time.process_time()
    try:
        return load(*what, **how)
    finally:
        depth -= 1
        importing += (depth == 0) * (time.process_time() - before)
builtins.__import__, started = timed_import, time.process_time()
function(*arguments, **keywords)
print(time.process_time() - started - importing)
"""

_TIMED = """
import contextlib, io, sys, time
from phylosweep.cli import main
alignment, tree, clock, *arguments = sys.argv[1:]
with contextlib.suppress(SystemExit), contextlib.redirect_stdout(io.StringIO()):
    main(["select", alignment, "--tree", tree, "--models", "JC"])
started = time.process_time()
try:
    main(arguments)
finally:
    with open(clock, "a") as file:
        print(time.process_time() - started, file=file)
"""
