"""A study's methods in a paragraph, from what the store says was run."""

import json
import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from importlib.resources import files
from typing import Any

import pandas as pd

from phylosweep_core.models.protein import protein_citations
from phylosweep_dashboard import figures
from phylosweep_dashboard.charts.criteria import Criteria
from phylosweep_store.database import Store
from phylosweep_store.queries import calibration, materials, progress
from phylosweep_store.queries.scope import Filters, factor_levels

REFERENCES: dict[str, str] = tomllib.loads(
    files(__package__).joinpath("references.toml").read_text("utf-8")
)

_MOST_LISTED = 6
_SOURCES = {
    "simulated": "made by simulation",
    "fitted": "simulated from models and trees fitted to other data",
    "files": "read from files",
    "subsamples": "drawn from the taxa and sites of one matrix (Simmons et al. 2004)",
}
_TREES = {
    "nj": "a neighbour-joining tree (Saitou & Nei 1987)",
    "bionj": "a BioNJ tree (Gascuel 1997)",
    "true": "the true topology",
    "ml": "a topology found by maximum-likelihood search",
}
_CRITERIA = {
    "aic": "AIC (Akaike 1974)",
    "aicc": "AICc (Hurvich & Tsai 1989)",
    "bic": "BIC (Schwarz 1978)",
    "dt": "decision theory (DT; Minin et al. 2003)",
    "hlrt": "hierarchical likelihood ratio tests (hLRT; Posada & Crandall 1998)",
    "partition_bic": "a BIC that charges each block by its own sites (Liu et al. 2023)",
    "marginal_aic": "an AIC with each site's likelihood averaged over the blocks' models",
    "cv": "cross-validation",
    "cv_corrected": "bias-corrected cross-validation (Susko & Roger 2020)",
    "eic": "a bootstrap estimate of the log-likelihood's optimism (EIC)",
    "rekl": "the relative expected Kullback-Leibler divergence (rEKL; Liu et al. 2023)",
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
    analyses = materials.settings(store, study, filters)
    sources = materials.sources(store, study, filters)
    generating = materials.conditions(store, study, filters)
    sentences = [*_data(sources, generating), *_design(store, study, filters)]
    for (name, kind), rows in analyses.groupby(["analysis", "kind"], sort=False):
        subject = f'In the analysis "{name}", ' if analyses["analysis"].nunique() > 1 else ""
        tellers = {"support": _support, "adequacy": _adequacy, "disagreement": _disagreement}
        own = tellers.get(str(kind))
        said = " ".join(own(rows) if own else _fitting(str(kind), rows))
        sentences.append(subject + said if subject else said[0].upper() + said[1:])
    models = _models_named(analyses, sources)
    sentences += _model_notes(models, matrices := _matrices(models))
    sentences += _outcome(store, study, filters, analyses)
    sentences += _software(materials.versions(store, study, filters), sources, analyses)
    paragraph = " ".join(sentences)
    bare = paragraph.replace("(", "")
    cited = [full for short, full in REFERENCES.items() if short in bare]
    return Methods(paragraph, cited + [f"{name}: {source}." for name, source in matrices.items()])


def _listed(words: Iterable[object], last: str = "and") -> str:
    *others, final = distinct = list(dict.fromkeys(map(str, words))) or [""]
    if len(distinct) > _MOST_LISTED + 1:
        others, final = distinct[:_MOST_LISTED], f"{len(distinct) - _MOST_LISTED:,} others"
    return f"{', '.join(others)} {last} {final}" if others else final


def _counted(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'' if n == 1 else 's'}"


def _setting(analyses: pd.DataFrame, name: str, spec: str = "") -> str:
    """Its value, or its values where they differ among conditions."""
    values = (each[name] for each in analyses["settings"] if each.get(name) is not None)
    return _listed((format(each, spec) for each in values), "or")


def _data(sources: pd.DataFrame, conditions: pd.DataFrame) -> Iterator[str]:
    if sources.empty:
        return
    kinds = sources["n"].groupby(sources["source"].map(lambda x: x.get("source", "simulated")))
    origins = [(_SOURCES.get(str(kind), kind), n) for kind, n in kinds.sum().items()]
    origin = _listed(f"{n:,} {how}" if len(origins) > 1 else how for how, n in origins)
    taxa, sites = (
        figures.span(conditions[[f"least_{name}", f"most_{name}"]].melt()["value"])
        for name in ("taxa", "sites")
    )
    alphabets = _listed(sorted(each.replace("dna", "DNA") for each in sources["alphabet"]))
    yield (
        f"The data were {_counted(sources['n'].sum(), f'{alphabets} alignment')} of {taxa} taxa "
        f"and {sites} sites, {origin}."
    )
    if own := [x["simulator"].partition("{") for x in sources["source"] if "simulator" in x]:
        said = (f"{name} ({_options(brace + rest)})" for name, brace, rest in own)
        yield f"Sequences came from the function {_listed(said, 'or')}."
    if omegas := [f"{x['omega']:g}" for x in sources["source"] if x.get("omega") is not None]:
        omega = _listed(omegas, "or")
        yield f"Sequences evolved as codons (Goldman & Yang 1994), with omega = {omega}."


def _design(store: Store, study: str, filters: Filters) -> Iterator[str]:
    known = factor_levels(store, study).groupby("factor", sort=False)["level"].agg(list)
    varied = [
        f"{factor} ({_listed(kept) if len(kept) <= _MOST_LISTED else f'{len(kept)} levels'})"
        for factor, levels in known.items()
        if len(kept := list(filters.get(str(factor), levels))) > 1
    ]
    if varied:
        yield f"The conditions differed in {_listed(varied)}."
    if filters:
        kept_levels = (f"{factor} = {_listed(each, 'or')}" for factor, each in filters.items())
        yield f"Only those with {_listed(kept_levels)} are reported."


def _fitting(kind: str, analyses: pd.DataFrame) -> Iterator[str]:
    settings: list[dict[str, Any]] = list(analyses["settings"])
    counts = pd.Series([len(x["models"]) for x in settings if isinstance(x.get("models"), list)])
    models = "models" if counts.empty else f"{figures.span(counts)} models"
    trees = [_tree(x["tree"]) for x in settings if "tree" in x]
    place = f" on {_listed(trees, 'or')}" * bool(trees)
    place += ", keeping its branch lengths" * any(x.get("keep_lengths") for x in settings)
    if models == "1 models":
        yield f"each alignment was fitted with one model by maximum likelihood{place}."
    elif n_searches := sum(bool(x.get("heuristic")) for x in settings):
        where = " in some conditions" * (n_searches < len(settings))
        yield (
            f"the SMS heuristic (Lefort et al. 2017) chose{where} which of {models} to fit by "
            f"maximum likelihood{place}."
        )
    else:
        yield f"each alignment was fitted with {models} by maximum likelihood{place}."
    keys = [re.match(r"(\w+)(\{.*\})?", key) for each in analyses["criteria"] for key in each]
    if named := list(dict.fromkeys(_CRITERIA.get(x[1], x[1]) for x in keys if x)):
        *others, final = named
        verb = "selected" if kind == "select" else "compared"
        yield f"Models were {verb} by {', '.join(others) + ' and ' * bool(others)}{final}."
    for name in dict.fromkeys(x[1] for x in keys if x and x[2]):
        own = dict.fromkeys(x[2] or "{}" for x in keys if x and x[1] == name)
        label = Criteria.of([name]).names[name]
        yield f"The {label} was run with these settings: {'; '.join(map(_options, own))}."
    for name, what in (("folds", "Cross-validation"), ("resamples", "The EIC")):
        if any(x.get(name) for x in settings):
            yield f"{what} used {_setting(analyses, name)} {name}."


def _tree(key: str) -> str:
    if own := re.fullmatch(r"(\w+)(\{.*\})", key):
        return f"the tree from the function {own[1]} ({_options(own[2])})"
    return _TREES.get(key, "a given tree")


def _options(written: str) -> str:
    options = " with ".join(
        f"{name} = {', '.join(map(str, value)) if isinstance(value, list) else value}"
        for name, value in json.loads(written).items()
    )
    return options or "the defaults"


def _support(analyses: pd.DataFrame) -> Iterator[str]:
    methods = analyses["settings"].map(lambda each: each.get("method"))
    clauses = [_method(str(method), rows) for method, rows in analyses.groupby(methods, sort=False)]
    yield f"clade support came from {'; or from '.join(clauses) or 'a method of its own'}."


def _disagreement(analyses: pd.DataFrame) -> Iterator[str]:
    names = {
        "alrt": "the SH-like aLRT (Guindon et al. 2010)",
        "ml-bootstrap": "the maximum-likelihood bootstrap (Felsenstein 1985)",
    }
    methods = _listed((names[each["support"]] for each in analyses["settings"]), "or")
    yield (
        "each model that the criteria disputed was given a search for its maximum-likelihood tree, "
        "and was also tried on the others' trees. Branches of no length were collapsed. Support "
        f"came from {methods}, on {_setting(analyses, 'replicates', ',')} resamples that the "
        "models shared, and a split counted as supported at "
        f"{_setting(analyses, 'threshold', 'g')} or more."
    )


def _adequacy(analyses: pd.DataFrame) -> Iterator[str]:
    yield (
        f"the adequacy of {_models_asked(analyses)} was tested at the 5% level against "
        f"{_setting(analyses, 'samples', ',')} alignments simulated from its fit with the data's "
        "gaps, each refitted on the same topology. Ambiguity codes were taken as gaps. The "
        "statistics were the multinomial likelihood ratio (Goldman 1993) and the number of site "
        "patterns, each less its expectation under its own fit (Robins et al. 2000), and the "
        "chi-square for composition among taxa (Foster 2004). The overall test used the least of "
        "their P values."
    )


def _models_asked(analyses: pd.DataFrame) -> str:
    def model(asked: object) -> str:
        if not isinstance(asked, str):
            return "the model selected for each alignment"
        return "the generating model" if asked == "true" else asked

    return _listed((model(each.get("model")) for each in analyses["settings"]), "or")


def _method(method: str, analyses: pd.DataFrame) -> str:
    models = _models_asked(analyses)
    replicates = f"{_setting(analyses, 'replicates', ',')} replicates"
    if method == "mcmc":
        return (
            f"Bayesian MCMC (Yang & Rannala 1997) under {models}, with the branch-length prior "
            f"{_setting(analyses, 'branch_prior')}. Independent runs stopped when every split's "
            f"Monte Carlo error was at most {_setting(analyses, 'split_error', 'g')}, every "
            f"effective sample size was at least {_setting(analyses, 'ess', 'g')} and the runs "
            f"agreed (Vehtari et al. 2021), or else after {_setting(analyses, 'budget', 'g')} "
            "nominal CPU minutes"
        )
    if method == "ml-bootstrap":
        return f"{replicates} of the maximum-likelihood bootstrap (Felsenstein 1985) under {models}"
    if method == "jackknife":
        return (
            f"{replicates} of the parsimony jackknife (Farris et al. 1996), each deleting a site "
            f"with probability {_setting(analyses, 'deletion', '.3g')}"
        )
    if method == "bootstrap":
        return f"{replicates} of the parsimony bootstrap (Felsenstein 1985)"
    versions = _listed((_options(json.dumps(x["function"])) for x in analyses["settings"]), "or")
    under = f" under {models}" * any("model" in each for each in analyses["settings"])
    return f"the function {method} ({versions}){under}"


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
            f"Clades were scored against the {_listed(scored['reference'], 'or the')}, with "
            "unconverged runs kept apart; the Wilcoxon tests follow Simmons et al. (2004)."
        )
    if kinds:
        yield "Estimates are given with 95% intervals."


def _software(
    versions: Mapping[str, list[str]], sources: pd.DataFrame, analyses: pd.DataFrame
) -> Iterator[str]:
    seeds = [*sources["seed"].dropna(), *(x["seed"] for x in analyses["settings"] if "seed" in x)]
    if n_seeds := len(set(map(str, seeds))):
        yield f"Random numbers came from the seed{'s' * (n_seeds > 1)} {_listed(seeds)}."
    named = {x: f"{_SOFTWARE.get(x, x)} {_listed(each)}" for x, each in versions.items()}
    if ours := named.pop("phylosweep", None):
        yield f"The results were computed by {ours} ({', '.join(named.values())})."
