import http.client
import signal
import socket
import subprocess
import sys
from contextlib import closing

import psutil
import pytest

from phylosweep.serving import dashboard
from phylosweep_core.errors import PhylosweepError
from tests.servers.postgres import free_port
from tests.servers.processes import have_ended, until

HANDSHAKE = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "AAAAAAAAAAAAAAAAAAAAAA==",
}


def status(port, path, headers):
    with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=10)) as connection:
        connection.request("GET", path, headers=headers)
        return connection.getresponse().status


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL])
def test_the_server_answers_on_loopback_only_and_ends_with_its_parent(empty_file, stop):
    port = free_port()
    code = f"from phylosweep.serving import dashboard; dashboard({str(empty_file)!r}, port={port})"
    with subprocess.Popen(
        [sys.executable, "-c", code], stderr=subprocess.PIPE, text=True
    ) as parent:
        try:
            assert f"http://127.0.0.1:{port}" in parent.stderr.readline()
            (server,) = psutil.Process(parent.pid).children(recursive=True)
            listening = [x.laddr for x in server.net_connections() if x.status == "LISTEN"]
            assert listening == [("127.0.0.1", port)]
            assert status(port, "/", {}) == 200
            assert status(port, "/_stcore/stream", HANDSHAKE) == 101
            assert status(port, "/_stcore/stream", HANDSHAKE | {"Host": "other.invalid"}) == 403
            parent.send_signal(stop)
            assert parent.wait(10) == (0 if stop == signal.SIGTERM else -stop)
            until(lambda: have_ended([server]))
        finally:
            parent.kill()


def test_a_missing_or_foreign_store_is_refused(tmp_path):
    path = tmp_path / "store.db"
    with pytest.raises(PhylosweepError, match="phylosweep demo"):
        dashboard(path)
    path.write_text("some notes")
    with pytest.raises(PhylosweepError, match="not a phylosweep store"):
        dashboard(path)


def test_a_port_that_is_taken_or_impossible_is_refused(empty_file):
    with (
        socket.create_server(("127.0.0.1", 0)) as taken,
        pytest.raises(PhylosweepError, match=r"already in use.*--port"),
    ):
        dashboard(empty_file, port=taken.getsockname()[1])
    with pytest.raises(PhylosweepError, match="no port 70000"):
        dashboard(empty_file, port=70000)


def test_importing_it_loads_nothing_heavy():
    code = "import sys, phylosweep.serving; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"streamlit", "pandas", "sqlalchemy", "altair", "dask"} & set(loaded)
