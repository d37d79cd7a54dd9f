"""Running Streamlit behind the gate."""

from collections.abc import Collection
from importlib import import_module
from pathlib import Path

import streamlit as st
from starlette.middleware import Middleware
from streamlit import net_util

from phylosweep_dashboard.server.gate import Gate
from phylosweep_dashboard.supplied import Engine, supply

# These outrank any Streamlit settings in the user's folders or environment.
_SETTINGS = {
    "server.enableCORS": True,
    "server.enableXsrfProtection": True,
    "server.enableStaticServing": False,
    "server.enableAgentApi": False,
    "server.baseUrlPath": "",
    "server.headless": True,
    "server.fileWatcherType": "none",
    "browser.gatherUsageStats": False,
    "client.toolbarMode": "minimal",
    "client.showErrorDetails": "none",
    "client.showErrorLinks": False,
    # Its own CSV button would not guard names that a spreadsheet runs as formulas.
    "client.disableDataExport": True,
    "runner.magicEnabled": False,
    "logger.hideWelcomeMessage": True,
    "logger.level": "warning",
    "logger.enableRich": False,  # It would print errors on standard output, which goes nowhere.
    "theme.light.primaryColor": "#43307A",
    "theme.dark.primaryColor": "#9B87E0",
}


def run(engine: Engine, host: str, port: int, names: Collection[str], password: str | None) -> None:
    """Serve the store in `$PHYLOSWEEP_DB` to requests that are addressed to one of `names`."""
    supply(engine)
    import_module("phylosweep_dashboard.paging")  # Or the first visitor would wait for it.
    # To judge an origin, Streamlit would ask an outside service for this machine's address.
    vars(net_util).update(get_external_ip=lambda: None, get_internal_ip=lambda: None)
    gate = Middleware(Gate, names=names, password=password)
    app = st.App(Path(__file__).with_name("entry.py"), middleware=[gate])
    app.run(config=_SETTINGS | {"server.address": host, "server.port": port})
