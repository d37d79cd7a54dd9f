import shutil
from types import SimpleNamespace

import pytest

import phylosweep
from phylosweep_store.database import open_reader, open_writer
from phylosweep_store.records import TaskFailure
from phylosweep_store.schema.tables import metadata
from phylosweep_store.studies import register_study
from phylosweep_store.writes import write_tasks
from tests.store import compared, kept, supported
from tests.store.generated import CRITERIA, MODELS, analysis, condition, results, study


@pytest.fixture(scope="session")
def empty_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("empty") / "empty.db"
    open_writer(path).close()
    return path


@pytest.fixture(scope="session", params=["sqlite", "postgresql"])
def backend(request):
    return request.param


@pytest.fixture(scope="session")
def new_store(backend, request, empty_file, tmp_path_factory):
    """Makes a store with no studies, and gives its location."""
    if backend == "sqlite":
        return lambda: shutil.copy(empty_file, tmp_path_factory.mktemp("store") / "store.db")
    server = request.getfixturevalue("postgres")
    return lambda: server.url(server.database())


@pytest.fixture(scope="session")
def reused_store(new_store):
    return new_store()


@pytest.fixture
def store(backend, new_store, reused_store):
    """It has no rows. A test that changes the schema needs a `new_store`."""
    with open_writer(new_store() if backend == "sqlite" else reused_store) as opened:
        with opened.writing() as connection:
            for table in reversed(metadata.sorted_tables):
                connection.execute(table.delete())
        yield opened


@pytest.fixture
def file_store(empty_file, tmp_path):
    with open_writer(shutil.copy(empty_file, tmp_path / "store.db")) as opened:
        yield opened


def built_once(build):
    """pytest drops a session's fixtures whenever `backend` changes, which it does in each file."""
    built = {}

    @pytest.fixture(scope="session", name=build.__name__)
    def fixture(backend, new_store, tmp_path_factory):
        if backend not in built:
            built[backend] = build(new_store(), tmp_path_factory)
        return built[backend]

    return fixture


def _plans():
    # Conditions that differ only in `frequencies` share their datasets.
    crossed = [
        condition(analysis(mode, n_tasks=12), model=model, frequencies=mode)
        for model in list(MODELS)[:3]
        for mode in ("ml", "counted")
    ]
    files = {f"gene{number}": f"checksum{number}" for number in range(9)}
    sms = {"models": "five", "heuristic": "sms"}
    searches = condition(
        analysis("all", "exhaustive", 20),
        analysis("sms", "sms", 20, {"bic": CRITERIA["bic"]}, sms),
        analysis("other", "other", 20, settings={"models": "others", "heuristic": None}),
    )
    return [
        study(*crossed, name="simulated"),
        study(condition(analysis(n_tasks=9, files=files)), name="real"),
        study(searches, name="searches"),
    ]


@built_once
def sweep(location, _):
    """A store of three studies, and its tasks as plain objects for naive computations."""
    tasks = []
    with open_writer(location) as writer:
        for plan in _plans():
            outcomes = []
            for where, planned, result in results(plan, register_study(writer, plan)):
                failed = result.task.replicate == 7 or result.task.dataset == "gene3"
                outcomes.append(TaskFailure(result.task, "ragged") if failed else result)
                chosen = dict(zip(planned.criteria, result.selections, strict=True))
                tasks.append(
                    SimpleNamespace(
                        study=plan.name, condition=where.label, factors=where.factors,
                        analysis=planned.name, failed=failed, result=result, chosen=chosen,
                    )
                )  # fmt: skip
            write_tasks(writer, outcomes)
    return SimpleNamespace(store=open_reader(location), tasks=tasks)


@built_once
def comparison(location, _):
    """As `sweep`, with a study of `compare` and chained `fit` analyses."""
    with open_writer(location) as writer:
        tasks = compared.run(writer, compared.crossed())
    return SimpleNamespace(store=open_reader(location), tasks=tasks)


@built_once
def varied(location, folders):
    """A copy of the latest kept store, which has real results of every kind."""
    phylosweep.copy(kept.unpacked(kept.RELEASES[-1], folders.mktemp("kept")), location)
    return open_reader(location)


@built_once
def calibrated(location, _):
    """As `sweep`, with a study of `support` analyses."""
    with open_writer(location) as writer:
        tasks = supported.run(writer, supported.crossed())
    return SimpleNamespace(store=open_reader(location), tasks=tasks)
