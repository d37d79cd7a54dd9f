"""The report's page, and the files that go with it."""

import base64
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Any

import jinja2
import pandas as pd
from markdown_it import MarkdownIt
from markupsafe import Markup

from phylosweep_dashboard.blocks import Block, Figure, Table
from phylosweep_dashboard.report import drawing
from phylosweep_dashboard.report.contents import Names, Passage, rows_of
from phylosweep_dashboard.report.methods import Methods
from phylosweep_store.spreadsheets import csv_lines

PAGE = "report.html"
MOST_ROWS_SHOWN = 500

Save = Callable[[str, bytes], None]
"""Takes a path relative to the page, and the content."""

# Captions are shared with the dashboard, where there is something to point at.
_INTERACTION = re.compile(r"\s*\b(Point at|Click|Hover)\b[^.]*\.")


@dataclass(frozen=True)
class Chapter:
    study: str
    description: str
    filters: Mapping[str, list[str]]
    counts: Mapping[str, int]
    methods: Methods
    passages: Sequence[Passage]


@dataclass
class Writer:
    """Draws each figure as the page reaches it. Without `save`, there is only the page."""

    save: Save | None
    _names: Names = field(default_factory=Names)
    _numbers: Counter[tuple[str, str]] = field(default_factory=Counter)

    def page(self, chapters: Sequence[Chapter]) -> str:
        markdown = MarkdownIt("zero").enable(["backticks", "emphasis", "escape"])
        pages = jinja2.Environment(
            loader=jinja2.PackageLoader(__package__, "."),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        pages.filters["ours"] = lambda x: Markup(markdown.renderInline(_INTERACTION.sub("", x)))
        pages.filters["kind"] = _kind
        named = [(self._names.new(each.study), each) for each in chapters]
        if self.save:
            for name, each in named:
                text = "\n\n".join([each.methods.paragraph, *each.methods.references]) + "\n"
                self.save(f"{name}/methods.txt", text.encode())
        return pages.get_template("page.html").render(
            chapters=named,
            writer=self,
            version=version("phylosweep"),
            date=f"{datetime.now(UTC):%Y-%m-%d}",
        )

    def label(self, chapter: str, kind: str) -> str:
        """The chapter's next, such as "Figure 3."."""
        self._numbers[chapter, kind] += 1
        return f"{kind} {self._numbers[chapter, kind]}."

    def figure(self, chapter: str, figure: Figure) -> dict[str, Any]:
        drawn, stem = drawing.svg(figure), f"{chapter}/figures/{figure.name}"
        links = {}
        if self.save:
            rows = rows_of(figure).drop(columns="colour", errors="ignore")
            contents = {"svg": drawn.encode(), "pdf": drawing.pdf(drawn), "csv": _csv(rows)}
            for suffix, content in contents.items():
                self.save(path := f"{stem}.{suffix}", content)
                links[suffix.upper()] = path
        # As an image, nothing in it can run, and its ids cannot clash with another's.
        source = f"data:image/svg+xml;base64,{base64.b64encode(drawn.encode()).decode()}"
        return {"source": source, "links": links}

    def table(self, chapter: str, table: Table) -> dict[str, Any]:
        links = {}
        if self.save:
            self.save(path := f"{chapter}/tables/{table.name}.csv", _csv(table.rows))
            links["CSV"] = path
        shown = table.rows.head(MOST_ROWS_SHOWN)
        specs = [table.formats.get(name) for name in shown.columns]
        return {
            "links": links,
            "is_numeric": [pd.api.types.is_numeric_dtype(each) for each in shown.dtypes],
            "shaded": [
                [name in table.shaded and table.shaded[name][row] for name in shown.columns]
                for row in range(len(shown))
            ],
            "cells": [list(map(_cell, row, specs)) for row in _values(shown)],
        }


def _kind(block: Block) -> str:
    return type(block).__name__


def _values(rows: pd.DataFrame) -> list[list[Any]]:
    values: list[list[Any]] = rows.astype(object).where(rows.notna(), None).to_numpy().tolist()
    return values


def _csv(rows: pd.DataFrame) -> bytes:
    return "".join(csv_lines(list(rows.columns), _values(rows))).encode()


def _cell(value: Any, spec: str | None) -> str:
    if value is None:
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int | float):
        if spec:  # The pages' printf has a flag for thousands, which Python's lacks.
            return format(value, spec[1:].replace("d", ".0f")) if "," in spec else spec % value
        return f"{value:,.0f}" if float(value).is_integer() or abs(value) >= 1e4 else f"{value:.4g}"
    return str(value)
