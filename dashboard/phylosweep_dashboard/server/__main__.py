"""Run Streamlit with the flags given, until standard input closes."""

import os
import sys
import threading
from pathlib import Path

from streamlit import net_util
from streamlit.web import cli


def _end_with_input() -> None:
    while os.read(sys.stdin.fileno(), 1024):
        pass
    os._exit(0)  # The dashboard only reads, so there is nothing to save.


def main() -> None:
    # To judge a request from another origin, Streamlit would ask an outside service for this
    # machine's address. On loopback no other origin is welcome.
    vars(net_util).update(get_external_ip=lambda: None, get_internal_ip=lambda: None)
    threading.Thread(target=_end_with_input, daemon=True).start()
    cli.main(["run", str(Path(__file__).with_name("entry.py")), *sys.argv[1:]])


if __name__ == "__main__":
    main()
