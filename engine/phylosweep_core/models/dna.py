"""The eleven DNA substitution schemes of jModelTest (Darriba et al. 2012), in IQ-TREE's names."""

from phylosweep_core.alignments.alphabet import DNA
from phylosweep_core.models.matrix import Matrix

RATE_NAMES = ("ac", "ag", "at", "cg", "ct", "gt")

DNA_MATRICES = {
    unequal: Matrix(unequal, DNA, tuple(map(int, code)), equal)
    for code, equal, unequal in (
        ("000000", "JC", "F81"),
        ("010010", "K80", "HKY"),
        ("010020", "TNe", "TN"),
        ("012210", "K81", "K81u"),
        ("010212", "TPM2", "TPM2u"),
        ("012012", "TPM3", "TPM3u"),
        ("012230", "TIMe", "TIM"),
        ("010232", "TIM2e", "TIM2"),
        ("012032", "TIM3e", "TIM3"),
        ("012314", "TVMe", "TVM"),
        ("012345", "SYM", "GTR"),
    )
}

DNA_SYNONYMS = {
    "JC69": "JC",
    "K2P": "K80",
    "HKY85": "HKY",
    "TrNef": "TNe", "TN93e": "TNe", "TN93ef": "TNe", "TNef": "TNe",
    "TrN": "TN", "TN93": "TN",
    "K3P": "K81", "TPM1": "K81",
    "K81uf": "K81u", "K3Pu": "K81u", "K3Puf": "K81u", "TPM1u": "K81u", "TPM1uf": "K81u",
    "TPM2uf": "TPM2u",
    "TPM3uf": "TPM3u",
    "TIMef": "TIMe", "TIM1e": "TIMe", "TIM1ef": "TIMe",
    "TIM1": "TIM", "TIM1uf": "TIM",
    "TIM2ef": "TIM2e", "TIM2uf": "TIM2",
    "TIM3ef": "TIM3e", "TIM3uf": "TIM3",
    "TVMef": "TVMe",
    "REV": "GTR",
}  # fmt: skip
"""The spellings of Modeltest, jModelTest, ModelTest-NG, RAxML-NG, PhyML and PAML."""
