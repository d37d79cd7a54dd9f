"""Models with several components: the blocks of a partition, or the classes of a mixture."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from phylosweep_core.errors import PhylosweepError
from phylosweep_core.models.matrix import Matrix
from phylosweep_core.models.model import Model
from phylosweep_core.models.strings import Estimation, parse_model

Edges = Literal["equal", "proportional", "unlinked"]
Family = Literal["single", "partition", "mixture"]

MAX_CLASSES = 20

_CLASSES = re.compile(r"([+*])\s*H([0-9]{0,9})\s*(?=\+|$)", re.IGNORECASE)


@dataclass(frozen=True)
class Composite:
    """One model for each component. A plain model is the case of a single component.

    A mixture is GHOST (Crotty et al. 2020): each class has its own weight and branch lengths, and
    its own exchangeabilities and frequencies unless it is `linked`. Classes share +I and +G.
    """

    models: tuple[Model, ...]
    family: Family = "single"
    edges: Edges = "equal"
    linked: bool = False

    def __str__(self) -> str:
        return self.name

    @property
    def name(self) -> str:
        first = self.models[0]
        if self.family == "mixture":
            # IQ-TREE reads a bare GTR+H2 as counted, so a mixture's name always says which it is.
            explicit = first.spelled("+FO") if first.frequency_mode == "ml" else first.name
            return f"{explicit}{'+' if self.linked else '*'}H{len(self.models)}"
        if self.family == "single":
            return first.name
        names = [model.name for model in self.models]
        return f"{names[0] if len(set(names)) == 1 else ','.join(names)} ({self.edges} edges)"

    @property
    def n_length_sets(self) -> int:
        return len(self.models) if self.edges == "unlinked" else 1

    def own_parameters(self) -> list[int]:
        """For each component, the free parameters that no other shares, branch lengths aside."""
        if self.family != "mixture":
            return [model.n_parameters for model in self.models]
        plain = self.models[0].without_rate_variation
        own = plain.n_parameters - self.counted_parameters()
        return [0 if self.linked else own] * len(self.models)

    def counted_parameters(self) -> int:
        """The free parameters that are counted from the data, and not found by the optimiser."""
        models = self.models[:1] if self.family == "mixture" else self.models
        return sum(m.alphabet.n_states - 1 for m in models if m.frequency_mode == "counted")

    def shared_parameters(self) -> int:
        """The free parameters that bear on every component, branch lengths aside."""
        if self.family == "mixture":
            return self.models[0].n_parameters - self.own_parameters()[0] + len(self.models) - 1
        return (len(self.models) - 1) * (self.edges == "proportional")


def parse_composite(
    text: str, frequencies: Estimation = "ml", matrices: Mapping[str, Matrix] | None = None
) -> Composite:
    """A model string that may have a term such as `+H2` or `*H2`, for a mixture."""
    found = _CLASSES.search(text)
    if not found:
        return Composite((parse_model(text, frequencies, matrices),))
    n_classes = int(found[2] or 4)
    if not 2 <= n_classes <= MAX_CLASSES:
        raise PhylosweepError(f'"{text}": a mixture takes 2 to {MAX_CLASSES} classes, as in +H2.')
    model = parse_model(text[: found.start()] + text[found.end() :], frequencies, matrices)
    return Composite((model,) * n_classes, "mixture", "unlinked", linked=found[1] == "+")
