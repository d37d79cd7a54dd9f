"""`check`: what the user's alignments hold, and what looks wrong, before anything is fitted."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from phylosweep.analyses.inspection import Inspection, LocusRow, Problem, SequenceRow, inspect
from phylosweep.api.arguments import Alignments, as_files, as_path, require_choices
from phylosweep.api.tables import frame
from phylosweep.formats.held_warnings import held_warnings
from phylosweep.sources.dataset import Recipe
from phylosweep.sources.files import FileSettings
from phylosweep_core.alignments.near_names import near_matches
from phylosweep_core.errors import PhylosweepError

if TYPE_CHECKING:
    import pandas as pd

Table = Literal["loci", "sequences", "names", "problems"]


class NameRow(NamedTuple):
    name: str
    """The rarer spelling."""
    n_loci: int
    dataset: str
    """The first locus that has it."""
    other: str
    other_n_loci: int
    difference: str

    def problem(self) -> Problem:
        more = f" and {self.n_loci - 1} more" * (self.n_loci > 1)
        loci = "locus" if self.other_n_loci == 1 else "loci"
        return Problem(
            self.dataset,
            "warning",
            f'"{self.name}" in {self.dataset}{more} differs only in {self.difference} from '
            f'"{self.other}" in {self.other_n_loci} other {loci}. Are they one taxon?',
        )


COLUMNS: dict[Table, tuple[str, ...]] = {
    "loci": (*LocusRow._fields, "status"),
    "sequences": SequenceRow._fields,
    "names": NameRow._fields,
    "problems": Problem._fields,
}


@dataclass(frozen=True, repr=False)
class Checked:
    """The tables are pandas frames."""

    inspections: Sequence[Inspection]
    near_names: Sequence[NameRow]
    notes: Sequence[str]
    """Of the folder or matrix, such as that a file in it is no alignment."""

    @property
    def loci(self) -> "pd.DataFrame":
        return self._frame("loci")

    @property
    def sequences(self) -> "pd.DataFrame":
        return self._frame("sequences")

    @property
    def names(self) -> "pd.DataFrame":
        """The pairs of names that nearly match across loci."""
        return self._frame("names")

    @property
    def problems(self) -> "pd.DataFrame":
        """Errors, which stop a locus from being fitted, and then warnings."""
        return self._frame("problems")

    @property
    def failures(self) -> dict[str, str]:
        """Why each locus that cannot be read or fitted cannot, by name."""
        return {name: text for name, level, text in self.rows("problems") if level == "error"}

    def rows(self, table: Table) -> Sequence[tuple[Any, ...]]:
        if table == "names":
            return self.near_names
        if table == "sequences":
            return [row for each in self.inspections for row in each.sequences]
        problems = [Problem(None, "warning", each) for each in self.notes]
        problems += [problem for each in self.inspections for problem in each.problems]
        problems += [each.problem() for each in self.near_names]
        problems.sort(key=lambda each: each.level != "error")
        if table == "problems":
            return problems
        worst = {each.dataset: each.level for each in reversed(problems)}
        return [(*each.locus, worst.get(each.locus.dataset, "ok")) for each in self.inspections]

    def __repr__(self) -> str:
        return "\n".join([repr(self.loci), *(message for *_, message in self.rows("problems"))])

    def _frame(self, table: Table) -> "pd.DataFrame":
        return frame(self.rows(table), COLUMNS[table])


def check(
    alignments: Alignments,
    *,
    partitions: str | os.PathLike[str] | None = None,
    alphabet: Literal["dna", "protein"] | None = None,
) -> Checked:
    """Describe each locus, and list what looks wrong. A bad file does not stop the others.

    `alignments` are files, folders, globs or what `simulate` gives. With `partitions`, the loci are
    the blocks of the one alignment.
    """
    with as_files(alignments) as files:
        settings = FileSettings(files, alphabet, as_path(partitions))
        require_choices(settings)
        with held_warnings() as notes:
            source = settings.resolve(Path())
        by_name = {recipe.name: _inspected(recipe) for recipe in source.recipes(1)}
        inspections = [by_name[name] for name in source.files]
    names = [each.locus.dataset for each in inspections]
    matches = near_matches([row.taxon for row in each.sequences] for each in inspections)
    near_names = [
        NameRow(name, len(loci), names[loci[0]], other, len(other_loci), difference)
        for name, loci, other, other_loci, difference in matches
    ]
    return Checked(inspections, near_names, notes)


def _inspected(recipe: Recipe) -> Inspection:
    try:
        with held_warnings() as warnings:
            dataset = recipe.load()
    except PhylosweepError as error:
        return Inspection(LocusRow(recipe.name), (), (Problem(recipe.name, "error", str(error)),))
    found = inspect(recipe.name, dataset)
    of_reading = (Problem(recipe.name, "warning", each) for each in warnings)
    return replace(found, problems=(*of_reading, *found.problems))
