import pytest

from phylosweep_core.criteria.verdict import verdict
from phylosweep_core.models.strings import parse_model


@pytest.mark.parametrize(
    ("selected", "truth", "expected"),
    [
        ("HKY+F+G4", "HKY{2}+F{.1,.2,.3,.4}+G4{0.5}", "correct"),
        ("K80", "HKY+F", "too_simple"),
        ("GTR+G4", "GTR+I{0.2}+G4", "too_simple"),
        ("GTR+F", "SYM{1,2,3,4,5}", "too_rich"),
        ("TN", "TVM", "not_nested"),
        ("JC+G4", "JC+I", "not_nested"),
        ("SYM", "F81", "not_nested"),
        ("LG+F+G4", "LG+FO+G4{1}", "correct"),
        ("LG+F+G4", "LG+G4", "too_rich"),
        ("LG", "LG+F", "too_simple"),
        ("LG+F", "LG+G4", "not_nested"),
        ("WAG+F", "LG", "not_nested"),
    ],
)
def test_verdicts(selected, truth, expected):
    assert verdict(parse_model(selected), parse_model(truth)) == expected
