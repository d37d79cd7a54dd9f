import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from phylosweep.formats.alignments import parse_alignment
from phylosweep.formats.writing import format_alignment
from phylosweep_core.alignments.alignment import Alignment
from phylosweep_core.alignments.alphabet import DNA, PROTEIN
from phylosweep_core.errors import PhylosweepError

NAMES = st.text("ACGT12.>#;'(_é鼠", min_size=1, max_size=13)


@st.composite
def alignments(draw):
    taxa = draw(st.lists(NAMES, min_size=1, max_size=5, unique=True))
    alphabet = draw(st.sampled_from([DNA, PROTEIN]))
    shape = (len(taxa), draw(st.integers(1, 25)))
    codes = draw(arrays(np.uint8, shape, elements=st.integers(0, alphabet.missing)))
    if alphabet is PROTEIN:
        codes = np.hstack([codes, np.full((len(taxa), 9), PROTEIN.states.index("L"), np.uint8)])
    return Alignment(tuple(taxa), codes, alphabet)


@pytest.mark.parametrize("format", ["fasta", "phylip"])
@given(alignment=alignments())
def test_round_trip(alignment, format):
    again = parse_alignment(format_alignment(alignment, format).encode(), "f")
    assert (again.taxa, again.alphabet) == (alignment.taxa, alignment.alphabet)
    np.testing.assert_array_equal(again.codes, alignment.codes)


@pytest.mark.parametrize(
    ("taxa", "alphabet", "format", "message"),
    [
        (("a b", "c"), DNA, "phylip", "Write FASTA instead"),
        (("a\nb", "c"), DNA, "fasta", "cannot be written"),
        ((" a", "c"), DNA, "fasta", "cannot be written"),
        (("a", "a"), DNA, "fasta", '2 taxa are named "a"'),
        (("a", "b"), PROTEIN, "fasta", "read back as DNA"),
        (("a", "b"), DNA, "fast", 'Did you mean "fasta"'),
    ],
)
def test_refuses_what_would_not_read_back(taxa, alphabet, format, message):
    with pytest.raises(PhylosweepError, match=message):
        format_alignment(Alignment(taxa, np.zeros((2, 3), np.uint8), alphabet), format)
