"""What a task returns: plain, picklable records, with no NumPy scalar, NaN or infinity in them."""

import hashlib
import math
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, Self

import numpy as np

from phylosweep_core.arrays import Floats
from phylosweep_core.criteria.verdict import Verdict
from phylosweep_core.fitting.fit import Fit
from phylosweep_core.models.composite import Family
from phylosweep_core.models.dna import RATE_NAMES
from phylosweep_core.models.model import Model
from phylosweep_core.models.parameters import Parameters
from phylosweep_core.trees.tree import Tree
from phylosweep_store.adequacy_records import AdequacyRecord
from phylosweep_store.disagreement_records import DisagreementRecord
from phylosweep_store.plain import Plain
from phylosweep_store.support_records import SupportRecord

SCORED_CRITERIA = ("aic", "aicc", "bic", "dt")
"""The criteria that give every fit a score."""

DETAILED_SCORES = ("partition_bic", "marginal_aic", "cv", "cv_corrected", "eic", "rekl")
"""The further scores in `FitDetails`."""

RATES = tuple(f"rate_{pair}" for pair in RATE_NAMES)
FREQUENCIES = tuple(f"freq_{base}" for base in "acgt")
BRANCH_LENGTH = np.dtype("<f4")


@dataclass(frozen=True)
class ParameterValues(Plain):
    """True or estimated values. Rates are relative to GT; protein has no rates or frequencies."""

    rate_ac: float | None = None
    rate_ag: float | None = None
    rate_at: float | None = None
    rate_cg: float | None = None
    rate_ct: float | None = None
    rate_gt: float | None = None
    freq_a: float | None = None
    freq_c: float | None = None
    freq_g: float | None = None
    freq_t: float | None = None
    p_inv: float | None = None
    shape: float | None = None
    inverse_shape: float | None = None
    """0 when the shape is infinite, which leaves `shape` None."""
    tree_length: float | None = None

    @classmethod
    def of(cls, parameters: Parameters, tree: Tree) -> Self:
        dna = {}
        if len(parameters.frequencies) == len(FREQUENCIES):
            rates = parameters.exchangeabilities / parameters.exchangeabilities[-1]
            dna = dict(zip(RATES + FREQUENCIES, [*rates, *parameters.frequencies], strict=True))
        return cls(
            **dna,
            p_inv=parameters.p_inv,
            shape=parameters.shape,
            inverse_shape=1 / parameters.shape,
            tree_length=tree.branch_lengths.sum(),
        )


PARAMETERS = tuple(each.name for each in fields(ParameterValues))


@dataclass(frozen=True)
class InputRecord:
    """An input file, so that a store stands alone."""

    checksum: str
    compressed: bytes = field(repr=False)

    @classmethod
    def of(cls, content: bytes) -> Self:
        return cls(checksum(content), zlib.compress(content))

    @property
    def content(self) -> bytes:
        return zlib.decompress(self.compressed)


def checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


@dataclass(frozen=True, kw_only=True)
class DatasetRecord(Plain):
    """One alignment, simulated or read."""

    key: str
    source: Mapping[str, Any]
    """The resolved settings of the data source, as JSON values."""
    seed: int | None = None
    replicate: int
    checksum: str
    """Of the alignment, to confirm that a simulated one has been regenerated."""
    input: InputRecord | None = None
    alphabet: str
    n_taxa: int
    n_sites: int
    n_patterns: int
    true_model: str | None = None
    """The family, such as HKY+G4."""
    generating_model: str | None = None
    """The model string with its values."""
    true_tree: str | None = None
    truth: ParameterValues = ParameterValues()


@dataclass(frozen=True)
class Score(Plain):
    """A fit's standing under one criterion; `value` is None where that is undefined."""

    value: float | None = None
    weight: float | None = None
    in_95_set: bool | None = None


@dataclass(frozen=True, kw_only=True)
class ComponentRecord(Plain):
    """A block of a partition, a class of a mixture, or the whole of a plain model."""

    name: str
    model: str
    weight: float
    """A class's estimated weight, or a block's share of the sites."""
    rate: float
    """Its tree's length over the weighted mean of all the components'."""
    n_short_edges: int
    fitted_model: str
    tree: str
    estimates: ParameterValues
    estimated: tuple[str, ...]
    """The names of the `estimates` that were free to move."""
    true_block: str | None = None
    """The simulated block that it is matched with, whose values are the next two."""
    truth: ParameterValues = ParameterValues()
    true_weight: float | None = None
    """Only for a class of a mixture."""

    @classmethod
    def of(cls, model: Model, parameters: Parameters, tree: Tree, /, **other_fields: Any) -> Self:
        """The other fields include `tree`, as Newick."""
        return cls(**_estimation(model, parameters, tree), **other_fields)


@dataclass(frozen=True, kw_only=True)
class FitDetails(Plain):
    """What a `fit` or `compare` analysis adds. Scores are on the scale of AIC; lower is better."""

    model_string: str
    """The canonical name; the fit's `model` may be a label of the user's."""
    family: Family
    criterion: str | None = None
    """The criterion of an earlier analysis whose choice this model is."""
    partition_bic: float | None = None
    marginal_aic: float | None = None
    cv: float | None = None
    cv_corrected: float | None = None
    eic: float | None = None
    rekl: float | None = None
    """-2 x this fit's expected log-likelihood on fresh data. Its mean is the paper's rEKL."""
    rekl_mcse: float | None = None
    """0 if it is exact."""
    true_deviance: float | None = None
    """-2 x the generating process's log-likelihood on these data: a control variate for AIC."""
    expected_true_deviance: float | None = None
    rf_distance: int | None = None
    branch_score: float | None = None
    components: tuple[ComponentRecord, ...] = ()


@dataclass(frozen=True, kw_only=True)
class FitRecord(Plain):
    """One model fitted to one dataset."""

    model: str
    log_likelihood: float | None
    n_parameters: int
    converged: bool
    estimates: ParameterValues
    estimated: tuple[str, ...]
    """The names of the `estimates` that were free to move."""
    branch_lengths: bytes = field(repr=False)
    """float32, in the order of the fitted tree's branches."""
    scores: Mapping[str, Score] = field(default_factory=dict)
    """By the names in `SCORED_CRITERIA`."""
    tree: str | None = None
    fitted_model: str | None = None
    n_short_edges: int = 0
    """Edges with fewer than 5 expected substitutions, counted in each block or class."""
    flags: str | None = None
    """Estimates that lie on a bound, and mixture classes that have collapsed."""
    details: FitDetails | None = None

    @classmethod
    def of(
        cls,
        fit: Fit,
        scores: Mapping[str, Score],
        tree: str | None = None,
        fitted_model: str | None = None,
        *,
        n_short_edges: int = 0,
        flags: str | None = None,
    ) -> Self:
        return cls(
            **_estimation(fit.model, fit.parameters, fit.tree),
            log_likelihood=fit.log_likelihood,
            n_parameters=fit.n_parameters,
            converged=fit.converged,
            branch_lengths=fit.tree.branch_lengths.astype(BRANCH_LENGTH).tobytes(),
            scores=scores,
            tree=tree,
            fitted_model=fitted_model,
            n_short_edges=n_short_edges,
            flags=flags,
        )

    def to_fit(self, model: Model, topology: Tree, frequencies: Floats | None = None) -> Fit:
        """The fit again, to be scored without refitting.

        `topology` must number its branches as the fitted tree did. Estimated protein frequencies
        are not recorded, so they are NaN unless given.
        """
        values = vars(self.estimates)
        rates = model.known_exchangeabilities()
        if rates is None:
            rates = np.array([values[name] for name in RATES], dtype=float)
        if frequencies is None:
            frequencies = model.known_frequencies()
        if frequencies is None:
            recorded = np.array([values[name] for name in FREQUENCIES], dtype=float)
            frequencies = np.resize(recorded, model.alphabet.n_states)
        p_inv, shape = self.estimates.p_inv or 0.0, self.estimates.shape or math.inf
        return Fit(
            model,
            Parameters(rates, frequencies, p_inv, shape, model.n_categories),
            topology.with_lengths(np.frombuffer(self.branch_lengths, BRANCH_LENGTH).astype(float)),
            -math.inf if self.log_likelihood is None else self.log_likelihood,
            self.n_parameters,
            self.converged,
        )


def _estimation(model: Model, parameters: Parameters, tree: Tree) -> dict[str, Any]:
    """The fields that a fit and a component have in common."""
    estimates = ParameterValues.of(parameters, tree)
    if not model.invariable:
        estimates = replace(estimates, p_inv=None)
    if not model.gamma:
        estimates = replace(estimates, inverse_shape=None)
    return {"model": model.name, "estimates": estimates, "estimated": _free_parameters(model)}


def _free_parameters(model: Model) -> tuple[str, ...]:
    classes = model.matrix.rate_classes
    free: list[str] = []
    if classes and model.rates is None:
        free += [name for name, each in zip(RATES, classes, strict=True) if each != classes[-1]]
    if classes and model.frequency_mode in ("ml", "counted"):
        free += FREQUENCIES
    if model.invariable and model.p_inv is None:
        free += ["p_inv"]
    if model.gamma and model.shape is None:
        free += ["shape", "inverse_shape"]
    return (*free, "tree_length")


@dataclass(frozen=True, kw_only=True)
class FitSetRecord(Plain):
    """One analysis's fits on one dataset. Those without `details` share the `topology`."""

    key: str
    settings: Mapping[str, Any]
    topology: str
    """Newick."""
    fits: tuple[FitRecord, ...]
    cpu_seconds: float
    n_candidates: int
    skipped: tuple[str, ...] = ()
    """The candidates that a heuristic did not fit."""
    support: SupportRecord | None = None
    """Only for a `support` analysis, which has no `fits`."""
    adequacy: tuple[AdequacyRecord, ...] = ()
    disagreements: tuple[DisagreementRecord, ...] = ()

    def best_score(self, criterion: str) -> float | None:
        values = (fit.scores[criterion].value for fit in self.fits if criterion in fit.scores)
        return min((value for value in values if value is not None), default=None)


@dataclass(frozen=True, kw_only=True)
class StepRecord(Plain):
    """One likelihood ratio test on the hLRT's path."""

    hypothesis: str
    null_model: str
    alternative_model: str
    statistic: float | None
    df: int
    p_value: float | None
    rejected: bool


@dataclass(frozen=True, kw_only=True)
class SelectionRecord(Plain):
    """A criterion's choice among a set of fits, or a `note` that says why it made none."""

    criterion_key: str
    """Identifies the criterion and its settings; its label belongs to the study."""
    selected_model: str | None = None
    note: str | None = None
    verdict: Verdict | None = None
    """None without a true model."""
    rate_category: str | None = None
    n_model_parameters: int | None = None
    """Of the selected model, branch lengths aside."""
    score: float | None = None
    weight: float | None = None
    n_in_95_set: int | None = None
    converged: bool = True
    """Whether all of the fits that the criterion compared converged."""
    steps: tuple[StepRecord, ...] = ()
    scores: Mapping[str, Score] = field(default_factory=dict)
    """By model, unless the criterion is one of `SCORED_CRITERIA`, whose scores the fits hold."""
    failed: bool = False
    """Whether a user's function raised. It is then not stored, and `note` has the traceback."""

    @property
    def correct(self) -> bool | None:
        return None if self.verdict is None else self.verdict == "correct"


@dataclass(frozen=True, kw_only=True)
class Task(Plain):
    """One analysis of one dataset. The first three fields identify it."""

    analysis_id: int
    dataset: str
    """The name that users see."""
    replicate: int
    dataset_key: str
    criteria_hash: str
    """`AnalysisPlan.criteria_hash`."""
    input_checksum: str | None = None
    """For an input file: its entry in `AnalysisPlan.files`."""


@dataclass(frozen=True, kw_only=True)
class TaskResult:
    """A task that succeeded. Even one scored from stored fits has them, lest they be deleted.

    A `fit_set` that is stored already only adds the `tree` and `fitted_model` that it lacked.
    """

    task: Task
    fit_key: str
    selections: tuple[SelectionRecord, ...]
    dataset: DatasetRecord
    fit_set: FitSetRecord

    @property
    def reason(self) -> str | None:
        """Why any criterion failed. The task then counts as failed, but keeps its other results."""
        return "\n".join(str(each.note) for each in self.selections if each.failed) or None


@dataclass(frozen=True)
class TaskFailure:
    task: Task
    reason: str


Outcome = TaskResult | TaskFailure
