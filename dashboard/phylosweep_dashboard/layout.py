"""Drawing blocks with Streamlit. Titles and captions are Markdown, so never users' text."""

import math
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import altair as alt
import pandas as pd
import streamlit as st
from altair.utils.schemapi import disable_debug_mode
from streamlit.delta_generator import DeltaGenerator

from phylosweep_dashboard.blocks import Block, Choice, Figure, Heading, Note, Table, Text
from phylosweep_dashboard.part import Part
from phylosweep_dashboard.reading import hold

_DATASET_PAGE = Path(__file__).with_name("pages") / "dataset.py"
_TABLE_WIDTH = 960
_MOST_LINES = 6
_SHADE = "background-color: rgba(230, 159, 0, 0.22)"

# Checking charts against Vega-Lite's schema takes longer than all else, so only the tests do it.
disable_debug_mode()


def show(blocks: Iterable[Block], part: Part | None = None) -> bool:
    """Whether there was more than headings and choices to show. `part` gets the answers.

    Choices in a row share a line, and so do two half figures.
    """
    has_content = False
    pickers: DeltaGenerator | None = None
    halves: list[DeltaGenerator] = []
    for block in blocks:
        if isinstance(block, Choice):
            pickers = pickers or st.container(horizontal=True)
            chosen = _pick(block, pickers)
            if part:
                part.choices[block.key] = chosen
            continue
        pickers = None
        has_content |= not isinstance(block, Heading)
        if isinstance(block, Figure) and block.half:
            halves = halves or list(st.columns(2, gap="large"))
            with halves.pop(0):
                _show(block, part)
        else:
            halves = []
            _show(block, part)
    return has_content


def heading(title: str) -> None:
    st.subheader(title, anchor=False)


def topic(title: str, caption: str, sql: Sequence[str] = ()) -> None:
    with st.container(gap=None):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(f"**{title}**", width="stretch")
            if sql:
                with st.popover("Query", type="tertiary"):
                    st.caption("What was read for this. Pooling and intervals are done after.")
                    for query in sql:
                        st.code(query, language="sql", wrap_lines=True, width=680)
        if caption:
            st.caption(caption)


def draw(chart: alt.LayerChart | alt.FacetChart, name: str, **options: Any) -> Any:
    """A facet chart has a width of its own; the others fill their column."""
    rows, bare = None, chart.copy(deep=False)
    if isinstance(chart.data, pd.DataFrame):
        rows, bare.data = chart.data, alt.NamedData("rows")
    spec = bare.to_dict(validate=False) | {"name": name}
    # Streamlit would paint a large chart on a canvas, where text cannot take the page's colour.
    spec["usermeta"] = {"embedOptions": {"renderer": "svg"}}
    if rows is not None:
        del spec["data"]
    if isinstance(chart, alt.FacetChart):
        return st.vega_lite_chart(rows, spec, width="content", **options)
    spec["autosize"] = {"type": "fit-x", "contains": "padding"}
    return st.vega_lite_chart(rows, spec, width="stretch", **options)


def _pick(choice: Choice, place: DeltaGenerator) -> str:
    width = min(max(220, 7 * max(map(len, choice.options)) + 60), 360)
    return place.selectbox(
        choice.label,
        choice.options,
        key=choice.key,
        bind="query-params",
        on_change=hold,
        width=width,
    )


def _show(block: Block, part: Part | None) -> None:
    match block:
        case Heading(text):
            heading(text)
        case Note(text, tone):
            getattr(st, tone)(text)
        case Text(text, code=True):
            st.code(text, language=None, wrap_lines=True)
        case Text(text):
            st.text(text)
        case Figure() if block.opens_datasets and part:
            topic(block.title, f"{block.caption} Click to open a dataset.", block.sql)
            event = draw(block.chart, block.name, key=f"chart_{block.name}", on_select="rerun")
            for point in event.selection.get("dataset") or ():
                _open_dataset(part, point.get("dataset_id"))
        case Figure():
            topic(block.title, block.caption, block.sql)
            draw(block.chart, block.name)
        case Table():
            _table(block, part)


def _table(table: Table, part: Part | None) -> None:
    opens = part is not None and len(table.dataset_ids) > 0
    advice = " Click a heading to sort, or a row to open its dataset." * opens
    topic(table.title, table.caption + advice, table.sql)
    formats = {name: st.column_config.NumberColumn(format=x) for name, x in table.formats.items()}
    widths, row_height = _sizes(table)
    formats |= {name: st.column_config.TextColumn(width=x) for name, x in widths.items()}
    options: dict[str, Any] = {"on_select": "rerun", "selection_mode": "single-cell"}
    event = st.dataframe(
        _styled(table),
        hide_index=True,
        key=f"table_{table.name}",
        placeholder="",
        column_config=formats,
        row_height=row_height,
        **(options if opens else {}),
    )
    if part and opens:
        for row, _ in event.selection.cells:
            _open_dataset(part, table.dataset_ids[row])


def _styled(table: Table) -> Any:
    """Streamlit refuses to style more cells than pandas would."""
    if not table.shaded or table.rows.size > pd.options.styler.render.max_elements:
        return table.rows
    return table.rows.style.apply(
        lambda cells: [_SHADE * each for each in table.shaded[str(cells.name)]],
        subset=list(table.shaded),
    )


def _sizes(table: Table) -> tuple[dict[str, int], int | None]:
    """The widths of the columns of long text, and the height of a row if any must wrap."""

    def width(name: str) -> int:
        texts = [name, *(x for x in table.rows[name] if isinstance(x, str))]
        return round(max(6.5 * len(x) + 2 * sum(map(str.isupper, x)) for x in texts)) + 20

    # Streamlit sizes a column for its typical cell, which cuts off one long name among short ones.
    first = table.rows.columns[0]
    widths = {first: min(width(first), 360)} if width(first) > 160 else {}
    if not table.wrapped:
        return widths, None
    taken = sum(widths.get(x) or width(x) for x in table.rows.columns if x not in table.wrapped)
    room = max((_TABLE_WIDTH - taken) // len(table.wrapped), 300)
    n_lines = min(math.ceil(max(map(width, table.wrapped)) / room), _MOST_LINES)
    # It wraps only in rows of more than 64 pixels.
    height = max(20 * n_lines + 20, 70) if n_lines > 1 else None
    return widths | dict.fromkeys(table.wrapped, room), height


def _open_dataset(part: Part, dataset_id: float | None) -> None:
    if dataset_id is None or pd.isna(dataset_id):
        st.info("That task failed before it had a dataset. The Studies page gives the reason.")
    else:
        address = {"study": part.study, "dataset_id": str(int(dataset_id))}
        st.switch_page(_DATASET_PAGE, query_params=address)
