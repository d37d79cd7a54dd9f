"""The memory at hand, and the refusal of work that would not fit in it."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from phylosweep_core.errors import PhylosweepError

_NEGLIGIBLE = 2**26
"""Work this small needs less than Python and its libraries already hold, so it is not checked."""

_CGROUP_FILES = {
    "": ("memory.max", "memory.current", ""),
    "memory": ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_"),
}
"""By controller, for versions 2 and 1: the limit, the use, and the prefix in memory.stat."""


def require_memory(n_bytes: float, work: str, remedy: str) -> None:
    """`work` is the subject of the refusal's sentence."""
    if n_bytes > _NEGLIGIBLE and n_bytes > (available := available_bytes()):
        raise PhylosweepError(
            f"{work} needs about {_size(n_bytes)} of memory, and {_size(available)} is available. "
            + remedy
        )


def available_bytes(root: Path = Path("/")) -> int:
    """What this process can still take, within the limits of a container or a scheduler's job."""
    import psutil

    return max(0, min([int(psutil.virtual_memory().available), *_cgroup_room(root)]))


def _cgroup_room(root: Path) -> Iterator[int]:
    """The room under each limit on this process's groups and the groups above them."""
    membership = root / "proc/self/cgroup"
    for line in membership.read_text().splitlines() if membership.exists() else ():
        _, controller, group = line.split(":", 2)
        if controller not in _CGROUP_FILES:
            continue
        limit, used, prefix = _CGROUP_FILES[controller]
        own = Path(group.lstrip("/"))
        for each in (own, *own.parents):
            folder = root / "sys/fs/cgroup" / controller / each
            # A container hides some of the groups, and the limit of others is the word "max".
            with suppress(OSError, ValueError):
                room = int((folder / limit).read_text()) - int((folder / used).read_text())
                counts = dict(map(str.split, (folder / "memory.stat").read_text().splitlines()))
                # Cached files count as used, but are given up on demand.
                yield room + sum(int(counts[f"{prefix}{k}_file"]) for k in ("active", "inactive"))


def _size(n_bytes: float) -> str:
    return f"{n_bytes / 1e9:,.1f} GB" if n_bytes >= 1e9 else f"{n_bytes / 1e6:.0f} MB"
