"""From a stored definition back to a simulation and analyses."""

import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from phylosweep.analyses.analysis import Analysis, Context
from phylosweep.sources.fitted import FittedData
from phylosweep.sources.simulated import SimulatedSource
from phylosweep.sources.simulation_settings import SimulationSettings
from phylosweep.study.definitions import with_paths
from phylosweep.study.loading import ANALYSES
from phylosweep.study.validation import validated


class Restored:
    def __init__(self, definition: Mapping[str, Any], scratch: Path) -> None:
        """Its files are written in `scratch`, and nowhere else."""
        self.definition, self._scratch = definition, scratch
        files = definition["files"]
        self._paths = {path: self.saved(path, text.encode()) for path, text in files.items()}

    def saved(self, path: str, content: bytes) -> str:
        """It keeps its name, by which models refer to a matrix."""
        copy = Path(tempfile.mkdtemp(dir=self._scratch)) / Path(path).name
        copy.write_bytes(content)
        return str(copy)

    def simulation(self, table: Mapping[str, Any]) -> SimulatedSource:
        settings: Any = FittedData if "parts" in table else SimulationSettings
        return SimulatedSource(
            {name: value for name, value in table.items() if name != "source"},
            lambda each: validated(settings, self._moved(each)).resolve(self._scratch),
            self.definition["seed"],
        )

    def analysis(self, wanted: str) -> Analysis:
        made: dict[str, Analysis] = {}
        for name, table in self.definition["analyses"]:
            settings = self._moved(table)
            kind: Any = ANALYSES[settings.pop("kind")]
            alphabet, is_simulated, n_blocks = self.definition["traits"]
            seed = self.definition["seed"]
            context = Context(self._scratch, seed, alphabet, is_simulated, n_blocks, dict(made))
            made[name] = validated(kind, settings).resolve(context)
        return made[wanted]

    def _moved(self, table: Mapping[str, Any]) -> Any:
        return with_paths(table, lambda path: self._paths.get(path, path))
