"""From a stored definition back to a simulation and analyses."""

import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from phylosweep.analyses.analysis import Analysis, Context
from phylosweep.methods.trust import Trusted
from phylosweep.sources.fitted import FittedData
from phylosweep.sources.own_simulation import OwnSimulation
from phylosweep.sources.simulated import SimulatedSource
from phylosweep.sources.simulation import Simulation
from phylosweep.sources.simulation_settings import SimulationSettings
from phylosweep.study.definitions import with_paths
from phylosweep.study.kinds import ANALYSES
from phylosweep.study.validation import validated
from phylosweep_store.records import DatasetRecord


class Restored:
    def __init__(self, definition: Mapping[str, Any], scratch: Path, trusted: Trusted) -> None:
        """Its files are written in `scratch`, and nowhere else. Only `trusted` code can be run."""
        self._find = trusted.finder(definition.get("functions", {}))
        self.definition, self._scratch = definition, scratch
        files = definition["files"]
        self._paths = {path: self.saved(path, text.encode()) for path, text in files.items()}

    def saved(self, path: str, content: bytes) -> str:
        """It keeps its name, by which models refer to a matrix."""
        copy = Path(tempfile.mkdtemp(dir=self._scratch)) / Path(path).name
        copy.write_bytes(content)
        return str(copy)

    def simulation(
        self, table: Mapping[str, Any], output: DatasetRecord | None = None
    ) -> SimulatedSource:
        """`output` is that of a user's simulator, for the one dataset that is wanted."""

        def resolve(each: Mapping[str, Any]) -> Simulation | OwnSimulation:
            if "parts" in each:
                return validated(FittedData, self._moved(each)).resolve(self._scratch)
            settings = validated(SimulationSettings, self._moved(each))
            return settings.resolve(self._scratch, self._find)

        return SimulatedSource(
            {name: value for name, value in table.items() if name != "source"},
            resolve,
            self.definition["seed"],
            output,
        )

    def analysis(self, wanted: str) -> Analysis:
        made: dict[str, Analysis] = {}
        for name, table in self.definition["analyses"]:
            settings = self._moved(table)
            kind: Any = ANALYSES[settings.pop("kind")]
            alphabet, is_simulated, n_blocks = self.definition["traits"]
            seed = self.definition["seed"]
            context = Context(
                self._scratch, seed, alphabet, is_simulated, n_blocks, dict(made), self._find
            )
            made[name] = validated(kind, settings).resolve(context)
        return made[wanted]

    def _moved(self, table: Mapping[str, Any]) -> Any:
        return with_paths(table, lambda path: self._paths.get(path, path))
