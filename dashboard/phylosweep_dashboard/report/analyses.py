"""What each kind of analysis did, from its settings: a row for each condition that has it.

The first sentence of each starts in lower case, so that it can follow the analysis's name.
"""

import json
import re
from collections.abc import Iterator
from typing import Any

import pandas as pd

from phylosweep_dashboard import figures
from phylosweep_dashboard.charts.criteria import Criteria
from phylosweep_dashboard.report.phrases import listed, options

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


def fitting(analyses: pd.DataFrame, verb: str = "compared") -> Iterator[str]:
    settings: list[dict[str, Any]] = list(analyses["settings"])
    counts = pd.Series([len(x["models"]) for x in settings if isinstance(x.get("models"), list)])
    models = "models" if counts.empty else f"{figures.span(counts)} models"
    trees = [_tree(x["tree"]) for x in settings if "tree" in x]
    place = f" on {listed(trees, 'or')}" * bool(trees)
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
        yield f"Models were {verb} by {', '.join(others) + ' and ' * bool(others)}{final}."
    for name in dict.fromkeys(x[1] for x in keys if x and x[2]):
        own = dict.fromkeys(x[2] or "{}" for x in keys if x and x[1] == name)
        label = Criteria.of([name]).names[name]
        subject = f"The {label}" if name in _CRITERIA else f"The function {name}"
        yield f"{subject} was run with these settings: {'; '.join(map(options, own))}."
    for name, what in (("folds", "Cross-validation"), ("resamples", "The EIC")):
        if any(x.get(name) for x in settings):
            yield f"{what} used {_setting(analyses, name)} {name}."


def _tree(key: str) -> str:
    if own := re.fullmatch(r"(\w+)(\{.*\})", key):
        return f"the tree from the function {own[1]} ({options(own[2])})"
    return _TREES.get(key, "a given tree")


def support(analyses: pd.DataFrame) -> Iterator[str]:
    methods = analyses["settings"].map(lambda each: each.get("method"))
    clauses = [_method(str(method), rows) for method, rows in analyses.groupby(methods, sort=False)]
    yield f"clade support came from {'; or from '.join(clauses) or 'a method of its own'}."


def disagreement(analyses: pd.DataFrame) -> Iterator[str]:
    names = {
        "alrt": "the SH-like aLRT (Guindon et al. 2010)",
        "ml-bootstrap": "the maximum-likelihood bootstrap (Felsenstein 1985)",
    }
    methods = listed((names[each["support"]] for each in analyses["settings"]), "or")
    yield (
        "each model that the criteria disputed was given a search for its maximum-likelihood tree, "
        "and was also tried on the others' trees. Branches of no length were collapsed. Support "
        f"came from {methods}, on {_setting(analyses, 'replicates', ',')} resamples that the "
        "models shared, and a split counted as supported at "
        f"{_setting(analyses, 'threshold', 'g')} or more."
    )


def adequacy(analyses: pd.DataFrame) -> Iterator[str]:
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

    return listed((model(each.get("model")) for each in analyses["settings"]), "or")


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
    versions = listed((options(json.dumps(x["function"])) for x in analyses["settings"]), "or")
    under = f" under {models}" * any("model" in each for each in analyses["settings"])
    return f"the function {method} ({versions}){under}"


def _setting(analyses: pd.DataFrame, name: str, spec: str = "") -> str:
    """Its value, or its values where they differ among conditions."""
    values = (each[name] for each in analyses["settings"] if each.get(name) is not None)
    return listed((format(each, spec) for each in values), "or")
