"""Run a program, and measure its CPU time and peak memory."""

import json
import os
import re
import subprocess
import sys
from dataclasses import dataclass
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


def measure(*command, repeats=1):
    """The fastest of several runs. The time includes that of any processes that it waits for."""
    runs = []
    for _ in range(repeats):
        process = subprocess.Popen(
            [str(word) for word in command],
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
        )
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = status
        if status:
            sys.exit(f"This failed: {' '.join(map(str, command))}")
        runs.append(Measured(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, output))
    return min(runs, key=lambda run: run.cpu_seconds)


def iqtree(alignment, *options, repeats=1):
    """IQ-TREE on one thread; the output is its log."""
    prefix = Path(alignment).with_suffix(".iq")
    command = ["iqtree2", "-s", alignment, "-keep-ident", "-nt", 1, "-pre", prefix, "-redo"]
    return measure(*command, *options, repeats=repeats)


def modelfinder_scores(log):
    """Each model's log-likelihood, by our name for it."""
    rows = re.findall(r"^\s*\d+\s+(\S+)\s+([\d.]+)\s+\d+\s+[\d.]+\s+[\d.]+\s+[\d.]+$", log, re.M)
    return {parse_model(name).name: -float(score) for name, score in rows}


def start_up(folder):
    """The CPU seconds of a command that imports and reads all that `select` does, and fits nothing."""
    alignment, tree = folder / "tiny.fasta", folder / "tiny.nwk"
    alignment.write_text(">a\nACGT\n>b\nACGT\n>c\nACGA\n")
    tree.write_text("(a,b,c);")
    options = ["--tree", tree, "--models", "JC", "--workers", 1, "--format", "json"]
    return measure(*PHYLOSWEEP, "select", alignment, *options, repeats=9).cpu_seconds
