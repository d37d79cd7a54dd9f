"""A criterion's choice for one locus, with all that another program needs."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

from phylosweep_core.alignments.alignment import Alignment
from phylosweep_core.errors import quoted_list
from phylosweep_core.models.matrix import Matrix
from phylosweep_core.models.model import Model
from phylosweep_core.models.strings import parse_model
from phylosweep_store.records import FitSetRecord


@dataclass(frozen=True)
class Choice:
    name: str
    criterion: str
    alignment: Alignment
    """Without any sequence that is all gaps, which the programs refuse."""
    model: Model
    fitted: Model
    """With every value fixed."""
    tree: str
    log_likelihood: float | None
    converged: bool
    notes: tuple[str, ...]

    @classmethod
    def of(
        cls,
        name: str,
        criterion: str,
        alignment: Alignment,
        fit_set: FitSetRecord,
        model: str,
        matrices: Mapping[str, Matrix],
    ) -> Self:
        fit = next(each for each in fit_set.fits if each.model == model)
        assert fit.fitted_model and fit.tree, "every chosen fit is described"
        notes = [] if fit.converged else [f"The fit of {fit.model} did not converge."]
        has_data = (alignment.codes != alignment.alphabet.missing).any(axis=1)
        taxa = dict(zip(alignment.taxa, has_data.tolist(), strict=True))
        if empty := [taxon for taxon, kept in taxa.items() if not kept]:
            notes.append(f"Left out for having only gaps: {quoted_list(empty)}.")
        return cls(
            name,
            criterion,
            replace(alignment, taxa=tuple(filter(taxa.get, taxa)), codes=alignment.codes[has_data]),
            parse_model(fit.model, matrices=matrices),
            parse_model(fit.fitted_model, matrices=matrices),
            fit.tree,
            fit.log_likelihood,
            fit.converged,
            tuple(notes),
        )


def no_choice(name: str, criterion: str, note: str | None) -> str:
    return f"{name}: {criterion} chose no model. {note or 'Run select with that criterion.'}"
