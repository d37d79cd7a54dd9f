"""RAxML-NG, which has an exact spelling for every model."""

from collections.abc import Sequence

from phylosweep.programs import data_files
from phylosweep.programs.data_files import MATRIX
from phylosweep.programs.program import Job, Locus, Program, Spelling, numbers, rate_file
from phylosweep_core.models.model import Model
from phylosweep_core.models.protein import SMS_MATRICES

# A bare TIM name has equal frequencies here, and unequal ones in IQ-TREE and jModelTest.
_DNA_NAMES = {
    "TNe": "TN93ef", "TN": "TN93", "K81u": "K81uf", "TPM2u": "TPM2uf", "TPM3u": "TPM3uf",
    "TIMe": "TIM1", "TIM": "TIM1uf", "TIM2e": "TIM2", "TIM2": "TIM2uf",
    "TIM3e": "TIM3", "TIM3": "TIM3uf", "TVMe": "TVMef",
}  # fmt: skip
# It has no AB, and programs differ in what they call VT.
_MATRICES = {*SMS_MATRICES} - {"AB", "VT"}
_FREQUENCIES = {"equal": "+FE", "ml": "+FO", "counted": "+FC", "matrix": ""}


def _spell(model: Model, file: str, to_reproduce: bool) -> Spelling:
    matrix, files = model.matrix, {}
    if model.rates is not None:
        # All six are given, so that the order of its rate classes does not matter.
        text = "GTR" + _braces(*model.rates)
    elif matrix.rate_classes:
        text = matrix.equal_frequency_name if model.frequency_mode == "equal" else matrix.name
        text = _DNA_NAMES.get(text, text)
    elif matrix.name in _MATRICES and not to_reproduce:
        text = matrix.name
    else:
        text, files = f"PROTGTR{{{file}}}", {file: rate_file(model)}
    if model.frequencies is not None and model.frequency_mode == "fixed":
        text += "+FU" + _braces(*model.frequencies)
    else:
        text += _FREQUENCIES[model.frequency_mode]
    if model.invariable:
        text += "+I" if model.p_inv is None else "+IU" + _braces(model.p_inv)
    if model.gamma:
        text += f"+G{model.n_categories}m" + ("" if model.shape is None else _braces(model.shape))
    return Spelling(text, files=files)


def _braces(*values: float) -> str:
    return "{" + numbers(values, "/") + "}"


def _single(locus: Locus) -> Job:
    name = locus.name
    command = ["raxml-ng", "--msa", f"{name}.phy", "--model", locus.spelling.text]
    if locus.tree is not None:
        command += ["--evaluate", "--tree", f"{name}.nwk"]
        command += ["--opt-model", "off", "--opt-branches", "off"]
    return Job(command, data_files.phylip_and_tree(locus))


def _partitioned(loci: Sequence[Locus]) -> Job:
    """Its partition files have no comments."""
    blocks = (f"{x.spelling.text}, {x.name} = {sites}" for x, sites in data_files.site_ranges(loci))
    return Job(
        ["raxml-ng", "--msa", f"{MATRIX}.phy", "--model", "partitions.txt", "--brlen", "scaled"],
        {f"{MATRIX}.phy": data_files.phylip(loci), "partitions.txt": data_files.lines(*blocks)},
    )


PROGRAM = Program("RAxML-NG", 4, _spell, _single, _partitioned)
