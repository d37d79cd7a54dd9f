"""The colours of criteria and support methods, ours and the user's.

They are Okabe and Ito's, and then Paul Tol's: both sets are safe for colour-blind readers.
"""

from collections.abc import Collection, Hashable, Mapping
from itertools import chain, cycle
from typing import TypeVar

T = TypeVar("T", bound=Hashable)

CRITERIA = {
    "aic": "#E69F00",
    "aicc": "#D55E00",
    "bic": "#0072B2",
    "dt": "#56B4E9",
    "hlrt": "#009E73",
    # Those of `compare` analyses never share a chart with DT or the hLRT.
    "partition_bic": "#56B4E9",
    "marginal_aic": "#009E73",
    "cv": "#CC79A7",
    "cv_corrected": "#AA4499",
    "eic": "#999933",
    "rekl": "#888888",
}
METHODS = {
    "mcmc": "#D55E00",
    "jackknife": "#0072B2",
    "bootstrap": "#009E73",
    "ml-bootstrap": "#CC79A7",
}
_OTHERS = (
    "#CC79A7", "#999933", "#AA4499", "#44AA99", "#CC6677", "#888888", "#DDCC77",
    "#882255", "#117733", "#88CCEE", "#332288",
)  # fmt: skip
ON_DARK = {
    "#0072B2": "#3D7DFF",
    "#4477AA": "#5B8DEF",
    "#AA4499": "#C65FD1",
    "#AA3377": "#D6509F",
    "#882255": "#C9527F",
    "#332288": "#9384F0",
    "#117733": "#3AA55C",
    "#7A8594": "#9BA6B5",
}
"""What a dark page draws in place of the colours that would be dim on it."""


def completed(colours: Mapping[T, str | None], reserved: Collection[str] = ()) -> dict[T, str]:
    """Those that have none get colours that no other has, for as long as there are any."""
    taken = {*colours.values(), *reserved}
    spare = chain((each for each in _OTHERS if each not in taken), cycle(_OTHERS))
    return {name: colour or next(spare) for name, colour in colours.items()}
