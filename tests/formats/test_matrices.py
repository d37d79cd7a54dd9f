import pytest

from phylosweep.formats.matrices import parse_matrix, read_matrix
from phylosweep_core.errors import PhylosweepError


def paml(value=lambda row, column: 100 * row + column, frequencies="0.05 " * 20):
    rows = (" ".join(str(value(row, column)) for column in range(row)) for row in range(1, 20))
    return "\n".join(rows) + f"\n\n{frequencies}\n"


def test_the_lower_triangle_becomes_the_upper(tmp_path):
    (tmp_path / "Mine.dat").write_text(paml(frequencies="0.0501 " * 20) + "\n2020: a note\n")
    matrix = read_matrix(tmp_path / "Mine.dat")
    assert matrix.name == "Mine.dat"
    assert matrix.exchangeabilities == tuple(
        100 * row + column for column in range(20) for row in range(column + 1, 20)
    )
    assert matrix.frequencies == pytest.approx([0.05] * 20)


def test_a_chain_is_connected():
    matrix = parse_matrix(paml(lambda row, column: int(row == column + 1)), "f", "m")
    assert sum(matrix.exchangeabilities) == 19


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "ends after 0 numbers"),
        (paml(frequencies="0.05 " * 19), "line 21: the file ends after 209"),
        (paml(frequencies="0.05 " * 21), "line 21: there are more than 210"),
        (paml().replace("301", "3,1"), 'line 3: "3,1" is not a number'),
        (paml().replace("301", "-1"), 'line 3: "-1" is negative'),
        (paml().replace("301", "nan"), 'line 3: "nan" is negative or not finite'),
        (paml(frequencies="5 " * 20), "line 21: the frequencies sum to 100"),
        (paml(frequencies="0.1 0 " + "0.05 " * 18), 'line 21: the frequency of "R" is 0'),
        (paml(lambda row, column: int(4 not in (row, column))), 'line 4: .* from "C" to'),
        (paml(lambda row, column: int((row < 2) == (column < 2))), 'from "A", "R" to'),
    ],
)
def test_refusals(text, message):
    with pytest.raises(PhylosweepError, match=message):
        parse_matrix(text, "f", "m")
