"""deploy/ with no Docker engine: the compose file is checked, and its commands run directly."""

import os
import shutil
import socket
import subprocess
import sys
from contextlib import ExitStack, closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path

import psutil
import psycopg
import pytest
import yaml

from phylosweep_store.console import run_query
from tests.servers.lacking import lacking
from tests.servers.postgres import ADMIN, free_port
from tests.servers.processes import until
from tests.store.test_postgres import TINY

DEPLOY = Path(__file__).parents[2] / "deploy"
EMPTY = Path(__file__).with_name("__init__.py")
PASSWORDS = {"ADMIN_PASSWORD": "a-1", "WRITER_PASSWORD": "w'@/:2", "READER_PASSWORD": "r 3"}
PASSWORDS["DASHBOARD_PASSWORD"] = "long-enough-for-it"


def compose_config(**variables):
    if shutil.which("docker-compose"):
        program = ["docker-compose"]
    elif shutil.which("docker") and not subprocess.run(["docker", "compose", "version"]).returncode:
        program = ["docker", "compose"]
    else:
        lacking("Docker Compose is not installed")
    # An empty file of variables keeps a user's own deploy/.env out.
    options = ["--file", DEPLOY / "compose.yaml", "--env-file", EMPTY, "--profile", "tools"]
    return subprocess.run(
        [*program, *options, "config"],
        env={"PATH": os.environ["PATH"], **variables},
        capture_output=True,
        text=True,
    )


def services_of():
    finished = compose_config(**PASSWORDS)
    assert finished.returncode == 0, finished.stderr
    return yaml.safe_load(finished.stdout)["services"]


@pytest.mark.parametrize("missing", PASSWORDS)
def test_there_is_no_default_password(missing):
    finished = compose_config(**PASSWORDS | {missing: ""})
    assert finished.returncode and missing in finished.stderr


def test_ports_are_published_on_loopback_and_commands_hold_no_password():
    services = services_of().values()
    ports = [port for each in services for port in each.get("ports", ())]
    hosts = [port.split(":")[0] if isinstance(port, str) else port["host_ip"] for port in ports]
    assert hosts == ["127.0.0.1"] * 2
    commands = str([(each.get("entrypoint"), each.get("command")) for each in services])
    assert not any(password in commands for password in PASSWORDS.values())
    assert "\nUSER phylosweep\n" in (DEPLOY / "Dockerfile").read_text()


def listening(process):
    family = [parent := psutil.Process(process.pid), *parent.children(recursive=True)]
    return [x.laddr for each in family for x in each.net_connections() if x.status == "LISTEN"]


def answers(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.mark.slow
def test_the_services_run_a_study_as_plain_processes(postgres, tmp_path):
    scheduler_port, dashboard_port = free_port(), free_port()
    services = services_of()
    services["dashboard"]["command"][-1] = str(dashboard_port)
    stand_ins = {
        "postgres:5432": f"127.0.0.1:{postgres.port}",
        "scheduler:8786": f"127.0.0.1:{scheduler_port}",
        "eth0": "lo",
        "0.0.0.0": "127.0.0.1",
        "/keys": str(tmp_path),
    }

    def here(text):
        for name, stand_in in stand_ins.items():
            text = text.replace(name, stand_in)
        return text

    def process(name, *arguments):
        service = services[name]
        line = [*service.get("entrypoint", ()), *(arguments or service["command"])]
        variables = {key: here(value) for key, value in service["environment"].items()}
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        variables |= {"PATH": path, "OPENBLAS_NUM_THREADS": "1", "TMPDIR": str(tmp_path)}
        return {"args": list(map(here, line)), "env": variables, "cwd": tmp_path}

    @contextmanager
    def running(name):
        with subprocess.Popen(**process(name)) as started:
            try:
                yield started
            finally:
                started.terminate()

    roles = [postgres.programs / "psql", "-X", postgres.url("postgres", ADMIN, password=False)]
    variables = services["postgres"]["environment"] | {"PGPASSWORD": postgres.password}
    subprocess.run([*roles, "--file", DEPLOY / "roles.sql"], env=variables, check=True)
    subprocess.run(**process("setup"), check=True)
    (tmp_path / "tiny.toml").write_text(TINY)
    with ExitStack() as stack:
        started = [stack.enter_context(running(x)) for x in ("scheduler", "worker", "dashboard")]
        until(lambda: answers(scheduler_port) and answers(dashboard_port))
        subprocess.run(**process("run", "tiny.toml"), check=True, timeout=120)
        assert [{each.ip for each in listening(one)} for one in started] == [{"127.0.0.1"}] * 3
        with closing(HTTPConnection("127.0.0.1", dashboard_port, timeout=20)) as browser:
            browser.request("GET", "/")
            assert browser.getresponse().status == 401

    reader = services["dashboard"]["environment"]
    url = f"{here(reader['PHYLOSWEEP_DB'])}?password=r%203"
    assert run_query(url, "SELECT done FROM study_progress").rows == [(3,)]
    with psycopg.connect(url, autocommit=True) as connection:
        for statement in (
            "DELETE FROM tasks",
            "CREATE TABLE mine ()",
            "CREATE TEMP TABLE mine ()",
            "SELECT lo_create(0)",
            "BEGIN; LOCK phylosweep_version",
        ):
            with pytest.raises(psycopg.errors.InsufficientPrivilege):
                connection.execute(statement)
