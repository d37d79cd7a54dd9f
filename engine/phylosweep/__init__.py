"""A distributed experiment database and dashboard for phylogenetics.

Each name is imported when it is first used, so that a plain `select` never loads Dask, SQLAlchemy,
pandas or Streamlit.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from phylosweep.api.adequacy import adequacy
    from phylosweep.api.checking import check
    from phylosweep.api.demonstrating import demo
    from phylosweep.api.disagreeing import disagreement
    from phylosweep.api.exporting import export
    from phylosweep.api.fitting import fit
    from phylosweep.api.handing_on import models
    from phylosweep.api.keeping import copy, delete
    from phylosweep.api.monitoring import failures, status
    from phylosweep.api.publishing import charts, report
    from phylosweep.api.querying import sql
    from phylosweep.api.replaying import replay
    from phylosweep.api.reporting import summary
    from phylosweep.api.running import run
    from phylosweep.api.selecting import select
    from phylosweep.api.simulating import simulate
    from phylosweep.api.supporting import support
    from phylosweep.api.templates import new
    from phylosweep.formats.alignments import read_alignment
    from phylosweep.formats.writing import format_alignment
    from phylosweep.serving import dashboard
    from phylosweep_core.errors import PhylosweepError

__all__ = [
    "PhylosweepError",
    "adequacy",
    "charts",
    "check",
    "copy",
    "dashboard",
    "delete",
    "demo",
    "disagreement",
    "export",
    "failures",
    "fit",
    "format_alignment",
    "models",
    "new",
    "read_alignment",
    "replay",
    "report",
    "run",
    "select",
    "simulate",
    "sql",
    "status",
    "summary",
    "support",
]

_MODULES = {
    "phylosweep.api.adequacy": ("adequacy",),
    "phylosweep.api.checking": ("check",),
    "phylosweep.api.demonstrating": ("demo",),
    "phylosweep.api.disagreeing": ("disagreement",),
    "phylosweep.api.exporting": ("export",),
    "phylosweep.api.fitting": ("fit",),
    "phylosweep.api.handing_on": ("models",),
    "phylosweep.api.keeping": ("copy", "delete"),
    "phylosweep.api.monitoring": ("failures", "status"),
    "phylosweep.api.publishing": ("charts", "report"),
    "phylosweep.api.querying": ("sql",),
    "phylosweep.api.replaying": ("replay",),
    "phylosweep.api.reporting": ("summary",),
    "phylosweep.api.running": ("run",),
    "phylosweep.api.selecting": ("select",),
    "phylosweep.api.simulating": ("simulate",),
    "phylosweep.api.supporting": ("support",),
    "phylosweep.api.templates": ("new",),
    "phylosweep.formats.alignments": ("read_alignment",),
    "phylosweep.formats.writing": ("format_alignment",),
    "phylosweep.serving": ("dashboard",),
    "phylosweep_core.errors": ("PhylosweepError",),
}


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("phylosweep")
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(module), name)
    raise AttributeError(f"module 'phylosweep' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
