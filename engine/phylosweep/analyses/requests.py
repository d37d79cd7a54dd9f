"""The models that a `fit` or `compare` analysis asks for."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from phylosweep.analyses.analysis import Analysis, Context, Workbench
from phylosweep.analyses.blocks import Blocks, Partitioning
from phylosweep.references import selection_in
from phylosweep_core.errors import PhylosweepError, suggestion
from phylosweep_core.models.composite import Composite, Edges, Family, parse_composite
from phylosweep_core.models.matrix import Matrix
from phylosweep_core.models.model import Model
from phylosweep_core.models.sets import split_list
from phylosweep_core.models.strings import Estimation, parse_model


@dataclass(frozen=True)
class Named:
    """A plain or mixture model."""

    model: Composite

    @property
    def family(self) -> Family:
        return self.model.family

    @property
    def models(self) -> tuple[Model, ...]:
        return self.model.models

    @property
    def settings(self) -> Any:
        return self.model.name

    def composite(self, bench: Workbench, blocks: Blocks | None) -> Composite:
        return self.model


@dataclass(frozen=True)
class Partitioned:
    by_block: Mapping[str, Model] | tuple[Model, ...]
    """By the block's name or place; a single model serves every block."""
    edges: Edges
    family: Family = "partition"

    @property
    def models(self) -> tuple[Model, ...]:
        return self.by_block if isinstance(self.by_block, tuple) else (*self.by_block.values(),)

    @property
    def settings(self) -> Any:
        return [[model.name for model in self.models], self.edges]

    def composite(self, bench: Workbench, blocks: Blocks | None) -> Composite:
        assert blocks is not None
        by_block = self.by_block
        if isinstance(by_block, tuple):
            models = by_block * (len(blocks.names) // len(by_block))
        else:
            models = tuple(by_block[name] for name in blocks.names)
        return Composite(models, "partition", self.edges)


@dataclass(frozen=True)
class Selected:
    """Whichever model a criterion of an earlier analysis has chosen for the dataset."""

    analysis: Analysis
    criterion: str
    matrices: Mapping[str, Matrix]
    edges: Edges | None
    models: tuple[Model, ...] = ()

    @property
    def family(self) -> Family:
        return "single" if self.edges is None else "partition"

    @property
    def settings(self) -> Any:
        key = self.analysis.criterion_keys[self.criterion]
        return {"selected": [self.analysis.settings, self.criterion, key], "edges": self.edges}

    def composite(self, bench: Workbench, blocks: Blocks | None) -> Composite:
        key = self.analysis.criterion_keys[self.criterion]
        [choice] = [s for s in bench.findings(self.analysis).selections if s.criterion_key == key]
        if choice.selected_model is None:
            raise PhylosweepError(f"{self.criterion} chose no model to fit. {choice.note}")
        model = parse_model(choice.selected_model, matrices=self.matrices)
        if self.edges is None:
            return Composite((model,))
        return Partitioned((model,), self.edges).composite(bench, blocks)


Request = Named | Partitioned | Selected


@dataclass(frozen=True)
class RequestReader:
    frequencies: Estimation
    matrices: Mapping[str, Matrix]
    partitioning: Partitioning | None
    context: Context

    def read(self, text: str | None, edges: Edges | None) -> Request:
        """With `edges` it is a partition model, whose `text` may list a model for each block."""
        if text is not None and (asked := selection_in(text)) is not None:
            return self._selected(text, asked, edges)
        if edges is None:
            if text is None:
                raise PhylosweepError('There is no model to fit. Name one, such as "GTR+G4".')
            return Named(parse_composite(text, self.frequencies, self.matrices))
        assert self.partitioning is not None
        scheme = self.partitioning.scheme
        if text is None:
            return Partitioned(self._from_file(), edges)
        models = tuple(map(self._for_block, split_list(text)))
        if len(models) not in (1, self.partitioning.n_blocks):
            raise PhylosweepError(
                f'"{text}" lists {len(models)} models for {self.partitioning.n_blocks} blocks. '
                "Give one for all the blocks, or one for each."
            )
        if scheme is None or len(models) == 1:
            return Partitioned(models, edges)
        return Partitioned(dict(zip((b.name for b in scheme.blocks), models, strict=True)), edges)

    def _from_file(self) -> dict[str, Model]:
        scheme = self.partitioning and self.partitioning.scheme
        if not scheme:
            raise PhylosweepError('The blocks have no model. Name one, such as "GTR+G4".')
        models = {}
        for block in scheme.blocks:
            try:
                if block.model is None:
                    raise PhylosweepError("It has no model.")
                models[block.name] = self._for_block(block.model)
            except PhylosweepError as error:
                raise PhylosweepError(
                    f'{scheme.source}, line {block.line}, block "{block.name}": {error} Mend the '
                    "file, or name a model for the blocks, such as --model GTR+G4."
                ) from None
        return models

    def _for_block(self, text: str) -> Model:
        composite = parse_composite(text, self.frequencies, self.matrices)
        if composite.family == "mixture":
            raise PhylosweepError(f'"{text}" is a mixture, and a block takes only a plain model.')
        return composite.models[0]

    def _selected(self, text: str, asked: str, edges: Edges | None) -> Selected:
        """`selected:CRITERION`, or `selected:ANALYSIS:CRITERION` if there are several."""
        name, _, criterion = asked.rpartition(":")
        earlier = {key: each for key, each in self.context.earlier.items() if each.kind == "select"}
        if not earlier:
            raise PhylosweepError(f'"{text}" needs a select analysis above it in a study file.')
        if not name and len(earlier) == 1:
            [name] = earlier
        if name not in earlier:
            raise PhylosweepError(
                f'Write "{text}" as selected:ANALYSIS:{criterion}. {suggestion(name, earlier)}'
            )
        criteria = earlier[name].criterion_keys
        criterion = criterion if criterion in criteria else criterion.lower()
        if criterion not in criteria:
            raise PhylosweepError(
                f'The analysis "{name}" has no criterion "{criterion}". '
                + suggestion(criterion, criteria)
            )
        matrices = getattr(earlier[name], "matrices", {})
        return Selected(earlier[name], criterion, matrices, edges)
