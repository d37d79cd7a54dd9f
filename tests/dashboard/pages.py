"""Reading what a page shows."""

import json

import pyarrow as pa


def drawn(page, key):
    """The rows that the browser is sent for a chart."""
    chart = {json.loads(x.proto.spec)["name"]: x.proto for x in page.get("vega_lite_chart")}[key]
    name = json.loads(chart.spec)["data"]["name"]
    (data,) = (each.data.data for each in chart.datasets if each.name == name)
    return pa.ipc.open_stream(data).read_pandas()


def sections(page):
    return [each.value for each in page.subheader]


def counts(page):
    return [int(each.value) for each in page.metric]


def markdown(page):
    """All the text that Streamlit renders as Markdown."""
    rendered = [*page.markdown, *page.caption, *page.header, *page.subheader, *page.info]
    labels = [*page.selectbox, *page.multiselect, *page.metric, *page.expander]
    return str([x.value for x in rendered] + [x.label for x in labels])
