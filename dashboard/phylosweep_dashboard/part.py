"""The part of a study that a page shows."""

from collections.abc import Callable, Generator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from phylosweep_dashboard.blocks import Choice
from phylosweep_dashboard.charts.criteria import Criteria
from phylosweep_store.queries import outline
from phylosweep_store.queries.frames import Remembering
from phylosweep_store.queries.scope import factor_levels


@dataclass(frozen=True)
class Part:
    store: Remembering
    study: str
    filters: Mapping[str, list[str]]
    analysis: str | None
    """None on a page that shows all of them."""
    choices: dict[str, str]

    @cached_property
    def factors(self) -> dict[str, list[str]]:
        """The levels that the filters leave, of the factors that still vary."""
        left = varying_factors(self.store, self.study) | dict(self.filters)
        return {name: levels for name, levels in left.items() if len(levels) > 1}

    @cached_property
    def criteria(self) -> Criteria:
        """Those of the whole study, so that each has one colour in all its analyses."""
        return Criteria.of(outline.criteria(self.store, self.study)["criterion"])

    @cached_property
    def traits(self) -> set[str]:
        """`outline.traits`, and whichever apply of these.

        "criteria" means two or more, as in "criteria and factors". Data are "judged" unless they
        are all whole files, which have no true or reference tree.
        """
        traits = outline.traits(self.store, self.study, self.analysis)
        if "simulated" in traits or "files" not in traits:
            traits.add("judged")
        if (outline.criteria(self.store, self.study)["analysis"] == self.analysis).sum() > 1:
            traits.add("criteria")
            if varying_factors(self.store, self.study):
                traits.add("criteria and factors")
        return traits

    def choose(self, key: str, label: str, options: Sequence[str]) -> Generator[Choice, None, str]:
        """Use with `yield from`. Whoever draws the choice may put an answer in `choices`."""

        def chosen() -> str:
            return self.choices[key] if self.choices.get(key) in options else options[0]

        if len(options) > 1:
            yield Choice(key, label, options, chosen())
        return chosen()

    def rows(self, query: Callable[..., pd.DataFrame], **options: object) -> pd.DataFrame:
        """The chosen analysis's rows of `query(store, study, filters)`."""
        rows = query(self.store, self.study, self.filters, **options)
        return rows[rows["analysis"] == self.analysis]

    def estimates(self, query: Callable[..., pd.DataFrame], **options: object) -> pd.DataFrame:
        """The `rows` that rest on at least one dataset."""
        rows = self.rows(query, **options)
        return rows[rows["n"] > 0]

    def series(self, query: Callable[..., pd.DataFrame], by: str | None) -> pd.DataFrame:
        """Every analysis's rows. Conditions that lack the factor `by` make a level of their own."""
        return query(self.store, self.study, self.filters, by).fillna({"level": "(none)"})


def varying_factors(store: Remembering, study: str) -> dict[str, list[str]]:
    rows = factor_levels(store, study).groupby("factor", sort=False)["level"]
    return {str(factor): list(levels) for factor, levels in rows if len(levels) > 1}
