"""How criteria and support methods are written for people, in a terminal, a chart or a report."""

import re

CRITERIA = {"aic": "AIC", "aicc": "AICc", "bic": "BIC", "dt": "DT", "hlrt": "hLRT"}
COMPARING = {
    "partition_bic": "Partition BIC",
    "marginal_aic": "Marginal AIC",
    "cv": "CV",
    "cv_corrected": "Corrected CV",
    "eic": "EIC",
    "rekl": "rEKL",
}
METHODS = {
    "mcmc": "MCMC",
    "jackknife": "Jackknife",
    "bootstrap": "Bootstrap",
    "ml-bootstrap": "ML bootstrap",
}

_STANDARD_WORD = re.compile(rf"(?<![^\W_])({'|'.join(CRITERIA)})(?![^\W\d_])")


def criterion_name(label: str) -> str:
    """A user's label stays as it is, but for any standard name within it."""
    return COMPARING.get(label) or _STANDARD_WORD.sub(lambda word: CRITERIA[word[0]], label)


def method_name(method: str) -> str:
    return METHODS.get(method, method)
