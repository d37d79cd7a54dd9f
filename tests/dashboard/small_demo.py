"""A store made by the real demo, cut down to a few of its slices."""

from dataclasses import replace

import pytest

import phylosweep
from phylosweep.api import demonstrating


def small_demo(tmp_path_factory, sizes, budget):
    """`sizes` has the replicates and the levels to run, for each preset that is wanted.

    `budget` is each MCMC's, in nominal minutes.
    """
    path = tmp_path_factory.mktemp("demo") / "demo.db"
    slices = [
        replace(each, replicates=sizes[each.preset][0], only=sizes[each.preset][1])
        for each in demonstrating.SLICES
        if each.preset in sizes
    ]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(demonstrating, "SLICES", slices)
        patch.setitem(demonstrating._BRIEF_MCMC, "budget", budget)
        phylosweep.demo(db=path, workers=1)
    return path
