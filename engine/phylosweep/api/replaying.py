"""`replay`: one stored dataset, made and analysed again."""

from pathlib import Path

from phylosweep.api.arguments import Paths, as_paths
from phylosweep.sweep import replaying
from phylosweep_store.database import open_reader
from phylosweep_store.location import Location


def replay(dataset_id: int, *, db: Location = None, trust: Paths = ()) -> replaying.Replay:
    """Regenerate a dataset's alignment and true tree, rerun its analyses, and compare the results.

    It needs nothing but the store, and changes nothing. `dataset_id` is a column of the views.
    A user's function is skipped, unless one of the Python files in `trust` has it unchanged.
    """
    return replaying.replay(open_reader(db), int(dataset_id), [*map(Path, as_paths(trust))])
