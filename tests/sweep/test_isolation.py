import pickle
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from phylosweep.study.loading import load_study
from phylosweep.sweep import isolation
from phylosweep.sweep.planning import pending_work, slots_of
from tests.methods.conftest import DATA
from tests.servers.processes import PATIENCE
from tests.sweep.samples import write_study

pytestmark = pytest.mark.usefixtures("folder")


def test_processes_that_ended_while_idle_are_no_failures_to_start(monkeypatch):
    """A worker of several threads has as many, which all end in a pause between studies."""
    with monkeypatch.context() as patch:
        patch.setattr(isolation, "_PROGRAM", "")
        ended = [isolation._Calculator() for _ in range(isolation.ATTEMPTS)]
    monkeypatch.setattr(isolation, "_idle", ended)
    for each in ended:
        each._process.wait()
    study = load_study(write_study(('"dna24"', '"JC,HKY"')))
    work = next(pending_work(slots_of(study, study.conditions, {}, {}), 1))
    [finished] = isolation.run_isolated(pickle.dumps([work]), 600)
    isolation.close_idle()
    assert not finished.failed


def run_program(program, is_abandoned=lambda: False):
    """As a user's support method."""
    Path("mine.py").write_text(f"""import subprocess, sys
def f(taxa):
    subprocess.run([sys.executable, "-c", {program!r}])
    return {{taxa[:2]: 1}}
""")
    Path("study.toml").write_text(f'name = "own"{DATA}[analyses.support]\nmethod = "mine.py:f"')
    study = load_study("study.toml")
    work = next(pending_work(slots_of(study, study.conditions, {}, {}), 1))
    finished = isolation.run_isolated(pickle.dumps([work]), 600, is_abandoned=is_abandoned)
    isolation.close_idle()
    return finished


def test_a_program_ends_with_the_task_that_started_it(folder):
    note, programs = folder / "pid", []

    def has_started():
        if note.exists() and note.read_text():
            programs.append(psutil.Process(int(note.read_text())))
        return bool(programs)

    run_program(
        f"import os, time; open({str(note)!r}, 'w').write(str(os.getpid())); time.sleep(60)",
        has_started,
    )
    [program] = programs
    with suppress(psutil.NoSuchProcess):
        deadline = time.monotonic() + 20
        while program.status() != psutil.STATUS_ZOMBIE:
            assert time.monotonic() < deadline
            time.sleep(0.02)


def test_a_task_is_charged_for_the_programs_that_it_runs():
    [finished] = run_program("import time\nwhile time.process_time() < 0.3: pass")
    assert pickle.loads(finished.outcome).fit_set.cpu_seconds > 0.25


def test_a_program_that_prompts_is_not_left_waiting():
    deadline = time.monotonic() + PATIENCE
    [finished] = run_program("import sys; sys.stdin.read()", lambda: time.monotonic() > deadline)
    assert not finished.failed
