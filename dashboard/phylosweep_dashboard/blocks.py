"""What a section is made of. The pages, the report and notebooks each draw these in their way.

Headings, titles, captions and notes are our own words, and may be read as Markdown. Users' names
go only in a `Text`, in options, in charts and in tables.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

import altair as alt
import pandas as pd


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Note:
    text: str
    tone: Literal["caption", "info", "warning"] = "caption"


@dataclass(frozen=True)
class Text:
    """Never read as markup."""

    text: str
    code: bool = False


@dataclass(frozen=True)
class Choice:
    """Something that the reader may change in the blocks that follow. See `Part.choose`."""

    key: str
    label: str
    options: Sequence[str]
    chosen: str


@dataclass(frozen=True)
class Figure:
    name: str
    title: str
    caption: str
    chart: alt.LayerChart | alt.FacetChart
    """A facet chart has a width of its own; the others fill the room that they are given."""
    half: bool = False
    """Whether it fits in half of a page's width."""
    opens_datasets: bool = False
    """Whether the chart has a selection named "dataset", of the field `dataset_id`."""
    sql: tuple[str, ...] = ()


@dataclass(frozen=True)
class Table:
    name: str
    title: str
    caption: str
    rows: pd.DataFrame
    formats: Mapping[str, str] = field(default_factory=dict)
    """printf formats, by column."""
    dataset_ids: Sequence[int | None] = ()
    """The dataset that each row opens."""
    sql: tuple[str, ...] = ()
    wrapped: Sequence[str] = ()
    """Columns of long text."""
    shaded: Mapping[str, Sequence[bool]] = field(default_factory=dict)
    """The cells that a page draws attention to, by column."""


Block = Heading | Note | Text | Choice | Figure | Table

Titled = Mapping[str, tuple[str, str | None]]
"""The title and printf format of each column."""


def columns(cells: Mapping[str, object]) -> pd.DataFrame:
    """A table's rows from its titled columns. Those that are None are left out."""
    kept = {title: each for title, each in cells.items() if each is not None}
    return pd.DataFrame(kept).reset_index(drop=True)


def titled_table(
    name: str,
    title: str,
    caption: str,
    leading: Mapping[str, object],
    found: pd.DataFrame,
    titled: Titled,
) -> Table:
    """The `leading` columns, and then those of `found` that are `titled` and not empty."""
    kept = {x: each for x, each in titled.items() if x in found and found[x].notna().any()}
    cells = {head: found[x].astype(float) if spec else found[x] for x, (head, spec) in kept.items()}
    formats = {head: spec for head, spec in kept.values() if spec}
    return Table(name, title, caption, columns({**leading, **cells}), formats)


def dataset_columns(rows: pd.DataFrame, title: str = "Dataset") -> dict[str, object]:
    """For `columns`: each row's dataset, with its condition and replicate where those tell more."""
    is_shared = len(rows.drop_duplicates(["dataset", "replicate"])) > rows["dataset"].nunique()
    return {
        title: rows["dataset"],
        "Condition": rows["condition"] if rows["condition"].nunique() > 1 else None,
        "Replicate": rows["replicate"] if is_shared else None,
    }
