"""Views of `disagreement` analyses."""

from dataclasses import fields

from phylosweep_store.disagreement_records import DisagreementRecord
from phylosweep_store.schema.views.per_task import DATASET

CRITERION_DISAGREEMENTS = f"""
SELECT {DATASET}, {", ".join(f"x.{each.name}" for each in fields(DisagreementRecord))}
FROM study_tasks t
JOIN disagreements x ON x.fit_set_id = t.fit_set_id
"""

VIEWS = {"criterion_disagreements": CRITERION_DISAGREEMENTS}
