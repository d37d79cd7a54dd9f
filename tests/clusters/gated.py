"""The command line, with a `select` that stops or misbehaves where files in `gates` say so.

Its results are those of the real analysis, so that a fault can be timed without a race.
"""

import os
import signal
import time
from dataclasses import dataclass, fields
from pathlib import Path

from phylosweep.analyses.select import SelectAnalysis
from phylosweep.analyses.select_settings import SelectSettings


@dataclass(frozen=True, eq=False)
class GatedAnalysis(SelectAnalysis):
    gates: Path = Path()

    def run(self, bench, key):
        replicate = bench.dataset.record.replicate
        if (self.gates / f"crash-{replicate}").exists():
            os.kill(os.getpid(), signal.SIGKILL)
        if (self.gates / f"kill-worker-{replicate}").exists():
            os.kill(os.getppid(), signal.SIGKILL)
            signal.pause()
        if (hold := self.gates / f"hold-{replicate}").exists():
            (self.gates / f"held-{os.getpid()}").touch()
            while hold.exists():
                time.sleep(0.02)
        return super().run(bench, key)


@dataclass(frozen=True)
class GatedSettings(SelectSettings):
    def resolve(self, context):
        real = super().resolve(context)
        values = {each.name: getattr(real, each.name) for each in fields(real)}
        return GatedAnalysis(**values, gates=Path("gates").absolute())


def main():
    from phylosweep import cli
    from phylosweep.study.kinds import ANALYSES

    ANALYSES["select"] = GatedSettings
    cli.main()
