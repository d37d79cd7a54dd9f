"""IQ-TREE 2, which has an exact spelling for every model."""

from collections.abc import Sequence
from dataclasses import replace

from phylosweep.programs import data_files
from phylosweep.programs.data_files import MATRIX
from phylosweep.programs.program import Job, Locus, Program, Spelling, numbers, rate_file
from phylosweep_core.models.model import Model
from phylosweep_core.models.protein import protein_matrices

_LACKING = ("AB",)
_ROUNDED = ("Dayhoff", "MtMam", "FLU")
"""Its copies differ from the published ones in their last digits."""
_FREQUENCIES = {"equal": "+FQ", "ml": "+FO", "counted": "+F", "matrix": ""}
_TYPES = {"dna": "DNA", "protein": "AA"}


def _spell(model: Model, file: str, to_reproduce: bool) -> Spelling:
    """The frequencies are always named, since IQ-TREE counts them by default, even for TPM2."""
    term = _FREQUENCIES.get(model.frequency_mode)
    if term is None:
        term = "+F{" + numbers(model.frequencies or (), ",") + "}"
    name = model.matrix.name
    has_it = name in protein_matrices() and name not in _LACKING + _ROUNDED * to_reproduce
    if model.matrix.rate_classes or has_it:
        return Spelling(model.spelled(term))
    from_file = replace(model, matrix=replace(model.matrix, name=file))
    return Spelling(from_file.spelled(term), files={file: rate_file(model)})


def _single(locus: Locus) -> Job:
    name, data_type = locus.name, _TYPES[locus.alignment.alphabet.name]
    command = ["iqtree2", "-s", f"{name}.phy", "-st", data_type, "-m", locus.spelling.text]
    if locus.tree is not None:
        command += ["-te", f"{name}.nwk", "-blfix", "-keep-ident"]
    return Job(command, data_files.phylip_and_tree(locus))


def _partitioned(loci: Sequence[Locus]) -> Job:
    """IQ-TREE reads only one alphabet from a file."""
    alphabets = sorted({locus.alignment.alphabet.name for locus in loci})
    sets, files = [], {}
    for alphabet in alphabets:
        group = [locus for locus in loci if locus.alignment.alphabet.name == alphabet]
        file = f"{MATRIX}-{alphabet}.phy" if len(alphabets) > 1 else f"{MATRIX}.phy"
        files[file] = data_files.phylip(group)
        source = f"{file}: " * (len(alphabets) > 1) + _TYPES[alphabet]
        for locus, sites in data_files.site_ranges(group):
            sets += [
                *data_files.nexus_comments(locus),
                f"charset {locus.name} = {source}, {sites};",
            ]
    models = ",\n".join(f"    {locus.spelling.text}: {locus.name}" for locus in loci)
    sets.append(f"charpartition {MATRIX} =\n{models};")
    nexus = data_files.lines("#NEXUS", "begin sets;", *(f"  {line}" for line in sets), "end;")
    # With both alphabets, the default way to a starting tree crashes version 2.0.
    options = ["-t", "PARS"] if len(files) > 1 else ["-s", *files]
    return Job(["iqtree2", *options, "-p", "partitions.nex"], files | {"partitions.nex": nexus})


PROGRAM = Program("IQ-TREE", 3, _spell, _single, _partitioned)
