"""PhyML 3.3, through its command line."""

from phylosweep.programs import data_files
from phylosweep.programs.program import Job, Locus, Program, Spelling, numbers, rate_file
from phylosweep_core.models.model import Model
from phylosweep_core.models.protein import SMS_MATRICES

_DNA_NAMES = {
    "JC": "JC69", "F81": "F81", "K80": "K80", "HKY": "HKY85", "TN": "TN93", "GTR": "GTR",
}  # fmt: skip
# It has no MtZoa, and its MtArt and CpREV are not the published ones.
_MATRICES = {*SMS_MATRICES} - {"MtZoa", "MtArt", "CpREV"}
_EQUAL = "0.25,0.25,0.25,0.25"


def _spell(model: Model, file: str, to_reproduce: bool) -> Spelling:
    matrix = _dna(model) if model.matrix.rate_classes else _protein(model, file)
    text = f"{matrix.text} -c {model.n_categories}"
    if model.gamma:
        text += f" -a {_value(model.shape)}"
    text += f" -v {_value(model.p_inv) if model.invariable else 0}"
    if to_reproduce:
        text += " -o r" if matrix.substitutions else " -o n"
    return Spelling(text, matrix.substitutions, matrix.files)


def _dna(model: Model) -> Spelling:
    matrix, mode = model.matrix, model.frequency_mode
    name = _DNA_NAMES.get(matrix.equal_frequency_name if mode == "equal" else matrix.name)
    text = f"-d nt -m {name or ''.join(map(str, matrix.rate_classes))}"
    if matrix.name == "HKY":
        text += f" -t {_value(model.rates[1] if model.rates else None)}"
    if mode == "fixed":
        text += f" -f {numbers(model.frequencies or (), ',')}"
    elif mode == "counted":
        text += " -f e"
    elif name is None:
        # With a six-digit code, `-f o` crashes unless it has frequencies to start from.
        text += f" -f {_EQUAL}" + " -f o" * (mode == "ml")
    elif mode == "ml":
        text += " -f o"
    if model.rates is None or matrix.name == "HKY":
        return Spelling(text)
    return Spelling(
        text, ("PhyML cannot fix these exchangeabilities, so it estimates them again.",)
    )


def _protein(model: Model, file: str) -> Spelling:
    """Frequencies can be fixed only through a rate file."""
    mode = model.frequency_mode
    frequencies = {"counted": "e", "ml": "o"}.get(mode, "m")
    if model.matrix.name in _MATRICES and mode not in ("fixed", "equal"):
        return Spelling(f"-d aa -m {model.matrix.name} -f {frequencies}")
    text = f"-d aa -m custom --aa_rate_file {file} -f {frequencies}"
    return Spelling(text, files={file: rate_file(model)})


def _value(value: float | None) -> str:
    return "e" if value is None else numbers([value], "")


def _single(locus: Locus) -> Job:
    command = ["phyml", "-i", f"{locus.name}.phy", "-q", *locus.spelling.text.split()]
    if locus.tree is not None:
        command += ["-u", f"{locus.name}.nwk", "-b", "0"]
    command += ["--leave_duplicates", "--no_memory_check"]
    return Job(command, data_files.phylip_and_tree(locus))


# It takes B and Z for single amino acids, and stops at J.
PROGRAM = Program("PhyML", 3, _spell, _single, None, reads_ambiguous_amino_acids=False)
