"""The views, in SQL that both SQLite and PostgreSQL accept. `columns` describes them.

A filter on `study` reaches the tables through one GROUP BY that names it, but SQLite does not
carry it through two. The summaries are shaped to have one.
"""

from phylosweep_store.schema.views import (
    adequacy,
    averages,
    comparison,
    disagreement,
    per_condition,
    per_dataset,
    per_task,
    support,
)

_SUBJECTS = (
    per_task,
    per_dataset,
    per_condition,
    averages,
    comparison,
    support,
    adequacy,
    disagreement,
)

VIEWS = {name: query for subject in _SUBJECTS for name, query in subject.VIEWS.items()}
"""The query of each view, after the views that it reads."""
