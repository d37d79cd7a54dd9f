"""The one plain model under which support or adequacy is estimated."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from phylosweep.analyses.analysis import Analysis, Context, Workbench
from phylosweep.analyses.requests import Request, RequestReader, Selected
from phylosweep.references import matrix_keys, own_matrices, require_alphabet
from phylosweep_core.errors import PhylosweepError
from phylosweep_core.models.model import Model
from phylosweep_core.models.sets import DEFAULT_MODELS
from phylosweep_core.models.strings import parse_model


@dataclass(frozen=True, eq=False)
class ModelChoice:
    request: Request | Literal["default", "true"]
    matrix_keys: Mapping[str, str] = field(default_factory=dict)

    @property
    def settings(self) -> dict[str, Any]:
        request = self.request
        model = request if isinstance(request, str) else request.settings
        return {"model": model, "matrices": self.matrix_keys}

    @property
    def needs(self) -> tuple[Analysis, ...]:
        return (self.request.analysis,) if isinstance(self.request, Selected) else ()

    def model(self, bench: Workbench) -> Model:
        alphabet, label = bench.dataset.alignment.alphabet.name, bench.dataset.label
        if not isinstance(self.request, str):
            [model] = self.request.composite(bench, None).models
            require_alphabet([model], alphabet, label)
            return model
        if self.request == "default":
            return parse_model(DEFAULT_MODELS[alphabet])
        if bench.true_model is None:
            raise PhylosweepError(f'No one plain model made {label}. Name a model, not "true".')
        return bench.true_model


def model_choice(text: str | None, files: tuple[str, ...], context: Context) -> ModelChoice:
    """A plain model, "true" or a criterion's choice. `files` are the user's matrices."""
    matrices = own_matrices(files, context.folder)
    if text is None:
        choice = ModelChoice("default")
    elif text.strip().lower() == "true":
        if not context.is_simulated:
            raise PhylosweepError('Only simulated data have a true model. Name one: "GTR+G4".')
        choice = ModelChoice("true")
    else:
        request = RequestReader("ml", matrices, None, context).read(text, None)
        if request.family != "single":
            raise PhylosweepError(f'"{text}" is a mixture. Give a plain model, such as "GTR+G4".')
        require_alphabet(request.models, context.alphabet, "each dataset")
        choice = ModelChoice(request, matrix_keys(request.models, matrices))
    if unused := matrices.keys() - choice.matrix_keys.keys():
        raise PhylosweepError(
            f'The model does not use the matrix. Name one such as "{min(unused)}+G4".'
        )
    return choice
