"""A study's methods in a paragraph, from what the store says was run."""

import re
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from importlib.resources import files
from typing import Any

import pandas as pd

from phylosweep_core.models.protein import protein_citations
from phylosweep_core.models.sets import DEFAULT_MODELS
from phylosweep_dashboard import figures
from phylosweep_dashboard.kinds import KINDS
from phylosweep_dashboard.report.phrases import MOST_LISTED, listed, options
from phylosweep_store.database import Store
from phylosweep_store.queries import calibration, materials, progress
from phylosweep_store.queries.scope import Filters, factor_levels

REFERENCES: dict[str, str] = tomllib.loads(
    files(__package__).joinpath("references.toml").read_text("utf-8")
)

_SOURCES = {
    "simulated": "made by simulation",
    "fitted": "simulated from models and trees fitted to other data",
    "files": "read from files",
    "subsamples": "drawn from the taxa and sites of one matrix (Simmons et al. 2004)",
}
_SOFTWARE = {
    "python": "Python",
    "numpy": "NumPy",
    "scipy": "SciPy",
    "sqlalchemy": "SQLAlchemy",
    "sqlite": "SQLite",
    "postgresql": "PostgreSQL",
}


@dataclass(frozen=True)
class Methods:
    """Both hold users' names, and so are never markup."""

    paragraph: str
    references: list[str]


def describe(store: Store, study: str, filters: Filters) -> Methods:
    sources = materials.sources(store, study, filters)
    analyses = _by_alphabet(materials.settings(store, study, filters), set(sources["alphabet"]))
    generating = materials.conditions(store, study, filters)
    sentences = [*_data(sources, generating), *_design(store, study, filters)]
    for (name, kind), rows in analyses.groupby(["analysis", "kind"], sort=False):
        subject = f'In the analysis "{name}", ' if analyses["analysis"].nunique() > 1 else ""
        said = " ".join(KINDS[str(kind)].methods(rows))
        sentences.append(subject + said if subject else said[0].upper() + said[1:])
    models = _models_named(analyses, sources)
    sentences += _model_notes(models, matrices := _matrices(models))
    sentences += _outcome(store, study, filters, analyses)
    sentences += _software(materials.versions(store, study, filters), sources, analyses)
    paragraph = " ".join(sentences)
    bare = paragraph.replace("(", "")
    cited = [full for short, full in REFERENCES.items() if short in bare]
    return Methods(paragraph, cited + [f"{name}: {source}." for name, source in matrices.items()])


def _by_alphabet(analyses: pd.DataFrame, alphabets: set[str]) -> pd.DataFrame:
    """Settings for files have models of both alphabets, and each locus gets only its own."""
    published = set(protein_citations())

    def apart(kind: str, settings: dict[str, Any]) -> list[dict[str, Any]]:
        if settings.get("model") == "default":
            return [
                settings | {"model": DEFAULT_MODELS[x]} for x in sorted(alphabets or DEFAULT_MODELS)
            ]
        proteins = {*published, *(settings.get("matrices") or ())}
        sets: dict[str, list[str]] = {}
        if kind == "select" and isinstance(settings.get("models"), list):
            for model in settings["models"]:
                alphabet = "protein" if model.partition("+")[0] in proteins else "dna"
                sets.setdefault(alphabet, []).append(model)
        return [settings | {"models": sets[x]} for x in sets if x in alphabets] or [settings]

    each = pd.Series(map(apart, analyses["kind"], analyses["settings"]), analyses.index, object)
    return analyses.assign(settings=each).explode("settings", ignore_index=True)


def _counted(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'' if n == 1 else 's'}"


def _data(sources: pd.DataFrame, conditions: pd.DataFrame) -> Iterator[str]:
    if sources.empty:
        return
    kinds = sources["n"].groupby(sources["source"].map(lambda x: x.get("source", "simulated")))
    origins = [(_SOURCES.get(str(kind), kind), n) for kind, n in kinds.sum().items()]
    origin = listed(f"{n:,} {how}" if len(origins) > 1 else how for how, n in origins)
    taxa, sites = (
        figures.span(conditions[[f"least_{name}", f"most_{name}"]].melt()["value"])
        for name in ("taxa", "sites")
    )
    alphabets = listed(sorted(each.replace("dna", "DNA") for each in sources["alphabet"]))
    yield (
        f"The data were {_counted(sources['n'].sum(), f'{alphabets} alignment')} of {taxa} taxa "
        f"and {sites} sites, {origin}."
    )
    if own := [x["simulator"].partition("{") for x in sources["source"] if "simulator" in x]:
        said = (f"{name} ({options(brace + rest)})" for name, brace, rest in own)
        yield f"Sequences came from the function {listed(said, 'or')}."
    if omegas := [f"{x['omega']:g}" for x in sources["source"] if x.get("omega") is not None]:
        omega = listed(omegas, "or")
        yield f"Sequences evolved as codons (Goldman & Yang 1994), with omega = {omega}."


def _design(store: Store, study: str, filters: Filters) -> Iterator[str]:
    known = factor_levels(store, study).groupby("factor", sort=False)["level"].agg(list)
    varied = [
        f"{factor} ({listed(kept) if len(kept) <= MOST_LISTED else f'{len(kept)} levels'})"
        for factor, levels in known.items()
        if len(kept := list(filters.get(str(factor), levels))) > 1
    ]
    if varied:
        yield f"The conditions differed in {listed(varied)}."
    if filters:
        kept_levels = (f"{factor} = {listed(each, 'or')}" for factor, each in filters.items())
        yield f"Only those with {listed(kept_levels)} are reported."


def _models_named(analyses: pd.DataFrame, sources: pd.DataFrame) -> str:
    """Every model string, fitted or generating, run together."""

    def strings(value: object, is_model: bool) -> Iterator[str]:
        if isinstance(value, dict):
            for key, each in value.items():
                if key != "definition":
                    yield from strings(each, key in ("model", "models"))
        elif isinstance(value, list):
            for each in value:
                yield from strings(each, is_model)
        elif is_model and isinstance(value, str):
            yield value

    return " ".join(set(strings([*analyses["settings"], *sources["source"]], False)))


def _matrices(models: str) -> dict[str, str]:
    words = set(re.findall(r"[\w.]+", models))
    return {name: source for name, source in protein_citations().items() if name in words}


def _model_notes(models: str, matrices: Mapping[str, str]) -> Iterator[str]:
    if re.search(r"\+G", models):
        yield "Gamma-distributed rates across sites (+G) were discrete (Yang 1994)."
    if re.search(r"[+*]H\d", models):
        yield "Mixtures with branch lengths for each class were GHOST models (Crotty et al. 2020)."
    if matrices:
        yield "The references give the source of each amino-acid matrix."


def _outcome(store: Store, study: str, filters: Filters, analyses: pd.DataFrame) -> Iterator[str]:
    counts = progress.task_counts(store, study, filters)
    done, failed, pending, unconverged = (
        f"{counts[state]:,}" if counts[state] else "none"
        for state in ("done", "failed", "pending", "unconverged")
    )
    unfinished = f", {pending} had yet to run" * bool(counts["pending"])
    yield (
        f"Of {_counted(counts['planned'], 'task')} (one analysis of one dataset), {done} "
        f"finished{unfinished} and {failed} failed; {unconverged} rested on an unconverged fit or "
        "run."
    )
    if counts["failed"]:
        yield "Failed tasks are left out of every estimate."
    kinds = set(analyses["kind"])
    if counts["unconverged"] and kinds - {"support"}:
        yield "Unconverged fits are counted."
    if any(len(keys) > 1 for keys in analyses["criteria"][analyses["kind"] == "select"]):
        yield "The criteria were compared with one another as in Luo et al. (2010)."
    if "support" in kinds and not (scored := calibration.scores(store, study, filters)).empty:
        yield (
            f"Clades were scored against the {listed(scored['reference'], 'or the')}, with "
            "unconverged runs kept apart; the Wilcoxon tests follow Simmons et al. (2004)."
        )
    if kinds:
        yield "Estimates are given with 95% intervals."


def _software(
    versions: Mapping[str, list[str]], sources: pd.DataFrame, analyses: pd.DataFrame
) -> Iterator[str]:
    seeds = [*sources["seed"].dropna(), *(x["seed"] for x in analyses["settings"] if "seed" in x)]
    if n_seeds := len(set(map(str, seeds))):
        yield f"Random numbers came from the seed{'s' * (n_seeds > 1)} {listed(seeds)}."
    named = {x: f"{_SOFTWARE.get(x, x)} {listed(each)}" for x, each in versions.items()}
    if ours := named.pop("phylosweep", None):
        yield f"The results were computed by {ours} ({', '.join(named.values())})."
