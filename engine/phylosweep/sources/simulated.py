"""Datasets that are simulated. Only their settings and seed are stored, since these remake them."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import fmean
from typing import Any

from phylosweep.keys import content_key, random_stream
from phylosweep.sources.dataset import Dataset, Wanted, everything
from phylosweep.sources.draws import Draw
from phylosweep.sources.own_simulation import OwnRecipe, OwnSimulation
from phylosweep.sources.simulation import Simulation
from phylosweep_core.errors import PhylosweepError
from phylosweep_core.fitting.composite_fit import Component, mean_tree
from phylosweep_core.models.model import Model
from phylosweep_core.parsimony.informative import n_informative_sites
from phylosweep_core.trees.newick import newick
from phylosweep_core.trees.topology import canonical
from phylosweep_store.records import DatasetRecord, ParameterValues

MAX_ATTEMPTS = 1000


@dataclass(frozen=True)
class SimulatedRecipe:
    simulation: Simulation
    seed: int
    replicate: int

    @property
    def name(self) -> str:
        return _name(self.replicate)

    @cached_property
    def key(self) -> str:
        return content_key(self.simulation.settings, self.seed, self.replicate)

    @property
    def true_model(self) -> Model | None:
        """None for blocks, and for codons, whose process is no model of single sites."""
        model = self.simulation.model
        return model.family if model and self.simulation.omega is None else None

    def packed(self) -> "SimulatedRecipe":
        return self

    def load(self) -> Dataset:
        simulation, omega = self.simulation, self.simulation.omega
        alignment, trees = simulation.run(self.seed, self.replicate)
        blocks = {
            name: Component(block.model, block.model.parameters(), tree, block.sites)
            for (name, block), tree in zip(simulation.blocks.items(), trees, strict=True)
        }
        [first, *others], models = blocks.values(), [each.model for each in blocks.values()]
        tree, truth = first.tree, ParameterValues.of(first.parameters, first.tree)
        if others:
            tree = mean_tree([replace(each, tree=canonical(each.tree)) for each in blocks.values()])
        if others or omega:
            truth = ParameterValues(tree_length=tree.branch_lengths.sum())
        provenance = {
            "key": self.key,
            "source": simulation.settings,
            "seed": self.seed,
            "replicate": self.replicate,
            "true_tree": newick(tree),
            "true_model": "GY94 x " * bool(omega) + ", ".join(each.family.name for each in models),
            "generating_model": (f"GY94{{{omega:g}}} x " if omega else "")
            + ", ".join(map(str, models)),
            "truth": truth,
        }
        return Dataset("the simulated data", alignment, provenance, tree, {} if omega else blocks)


def _name(replicate: int) -> str:
    return f"replicate {replicate}"


class SimulatedSource:
    files: Mapping[str, str] = {}
    is_simulated = True

    def __init__(
        self,
        table: Mapping[str, Any],
        resolve: Callable[[Mapping[str, Any]], Simulation | OwnSimulation],
        seed: int,
        output: DatasetRecord | None = None,
    ) -> None:
        """`resolve` checks a table of settings in which every value is fixed."""
        self.table, self._resolve, self._seed = table, resolve, seed
        self._output = output
        self._draws = {
            name: Draw.of(name, value)
            for name, value in sorted(table.items())
            if isinstance(value, dict) and name not in ("blocks", "options")
        }
        sites = self._draws.get("sites")
        if "omega" in table and sites and sites.distribution != "choice":
            raise PhylosweepError("omega needs a multiple of 3 sites. Draw them by choice.")
        firsts = {name: draw.extremes()[0] for name, draw in self._draws.items()}
        self._extremes = [resolve({**table, **firsts})] + [
            resolve({**table, **firsts, name: value})
            for name, draw in self._draws.items()
            for value in draw.extremes()[1:]
        ]
        draws = {name: (draw.distribution, draw.values) for name, draw in self._draws.items()}
        if "model" in draws:  # However its choices are spelled, they give the same data.
            chosen = [resolve({**table, **firsts, "model": each}) for each in draws["model"][1]]
            draws["model"] = (
                "choice",
                tuple(each.model and each.model.family.name for each in chosen),
            )
        self.key = content_key([each.settings for each in self._extremes], draws, seed)
        alphabets = {each.alphabet for each in self._extremes}
        self.alphabet = alphabets.pop() if len(alphabets) == 1 else None
        self.n_blocks = self._extremes[0].n_blocks
        self.bulk = fmean(each.bulk for each in self._extremes)

    def independent(self, label: str) -> "SimulatedSource":
        """Other datasets from the same process, and on the same tree if that is shared."""
        table = {**self.table, "stream": f"{label} of {self.table.get('stream', 'the study')}"}
        return SimulatedSource(table, self._resolve, self._seed)

    def n_datasets(self, replicates: int) -> int:
        return replicates

    def recipes(
        self, replicates: int, wanted: Wanted = everything
    ) -> Iterator[SimulatedRecipe | OwnRecipe]:
        return (self._recipe(n) for n in range(1, replicates + 1) if wanted(_name(n), n))

    def _recipe(self, replicate: int) -> SimulatedRecipe | OwnRecipe:
        """Data that are too poor are drawn again from the start, settings and tree included.

        That selects on the data alone, which leaves each dataset's posterior as it was.
        """
        rng = random_stream("settings", self.key, replicate) if self._draws else None
        for attempt in range(MAX_ATTEMPTS):
            simulation = self._extremes[0]
            if rng:
                drawn = {name: draw.sample(rng) for name, draw in self._draws.items()}
                simulation = self._resolve({**self.table, **drawn})
            if isinstance(simulation, OwnSimulation):
                return OwnRecipe(simulation, self._seed, replicate, _name(replicate), self._output)
            if attempt:
                simulation = replace(simulation, attempt=attempt)
            recipe, least = (
                SimulatedRecipe(simulation, self._seed, replicate),
                simulation.informative,
            )
            if not least or n_informative_sites(recipe.load().patterns) >= least:
                return recipe
        raise PhylosweepError(
            f"None of {MAX_ATTEMPTS:,} draws of replicate {replicate} had {least:,} informative "
            "sites. Lower min_informative_sites."
        )
