"""MrBayes 3.2: one NEXUS file with the data, the model and the commands that sample it."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby

from phylosweep.programs import data_files
from phylosweep.programs.data_files import MATRIX
from phylosweep.programs.program import Job, Locus, Program, Spelling, numbers
from phylosweep_core.alignments.alphabet import PROTEIN
from phylosweep_core.models.model import Model
from phylosweep_core.trees.newick import newick

# Its VT, MtREV and CpREV are not the same as ours.
_MATRICES = {
    "LG": "lg", "WAG": "wag", "JTT": "jones", "Dayhoff": "dayhoff", "RtREV": "rtrev",
    "Blosum62": "blosum", "MtMam": "mtmam",
}  # fmt: skip
_RATES = {"none": "equal", "+I": "propinv", "+G": "gamma", "+I+G": "invgamma"}
_FREQUENCIES = {"equal": "fixed(equal)", "counted": "fixed(empirical)"}
_LEAST_RATE, _GREATEST_RATE, _GREATEST_SHAPE = 1e-4, 1000, 100
_STATE_SETS = str.maketrans({symbol: f"{{{each}}}" for symbol, each in PROTEIN.ambiguities.items()})
"""MrBayes has no B, Z or J."""
_LINE = re.compile(r"(?:\{\w+\}|.){1,10000}")
"""It reads no word of 100,000 characters."""
_SAMPLING = ("mcmc ngen=1000000;", "sump;", "sumt;")


def _spell(model: Model, file: str, to_reproduce: bool) -> Spelling:
    matrix, substitutions = model.matrix, []
    lset, prset = [f"rates={_RATES[model.rate_category]}"], []
    is_built_in = matrix.name in _MATRICES and model.frequency_mode == "matrix"
    if is_built_in:
        prset.append(f"aamodelpr=fixed({_MATRICES[matrix.name]})")
    elif not matrix.rate_classes:
        # A named matrix would bring its own frequencies, whatever the prior on them says.
        prset += ["aamodelpr=fixed(gtr)", f"aarevmatpr={_fixed_rates(matrix.exchangeabilities)}"]
    elif model.rates is not None:
        lset.insert(0, "nst=6")
        prset.append(f"revmatpr={_fixed_rates(model.rates)}")
    else:
        lset.insert(0, f"nst={matrix.n_rates + 1 if matrix.n_rates < 2 else 6}")
        if 1 < matrix.n_rates < 5:
            is_equal = model.frequency_mode == "equal"
            ours, theirs = (
                (matrix.equal_frequency_name, "SYM") if is_equal else (matrix.name, "GTR")
            )
            substitutions.append(f"MrBayes lacks {ours}, so {theirs}, which contains it, is used.")
    if model.frequency_mode in _FREQUENCIES:
        prset.append(f"statefreqpr={_FREQUENCIES[model.frequency_mode]}")
    elif model.frequency_mode != "ml" and not is_built_in:
        prset.append(f"statefreqpr={_fixed(*(model.frequencies or matrix.frequencies))}")
    if model.gamma:
        lset.append(f"ngammacat={model.n_categories}")
    if model.p_inv is not None:
        prset.append(f"pinvarpr={_fixed(model.p_inv)}")
    if model.shape is not None:
        prset.append(f"shapepr={_fixed(min(model.shape, _GREATEST_SHAPE))}")
        if model.shape > _GREATEST_SHAPE:
            substitutions.append(
                f"The gamma shape is {_GREATEST_SHAPE}, MrBayes's greatest, for {model.shape:.0f}."
            )
    commands = {"lset": lset, "prset": prset}
    text = " ".join(f"{name} {' '.join(each)};" for name, each in commands.items() if each)
    return Spelling(text, tuple(substitutions))


def _fixed(*values: float) -> str:
    return f"fixed({numbers(values, ',')})"


def _fixed_rates(rates: Sequence[float]) -> str:
    """Their scale does not matter, so one of 0 need rise only to 1e-7 of the greatest."""
    is_in_range = min(rates) >= _LEAST_RATE and max(rates) <= _GREATEST_RATE
    scale = 1 if is_in_range else _GREATEST_RATE / max(rates)
    return _fixed(*(max(rate * scale, _LEAST_RATE) for rate in rates))


def _settings(locus: Locus) -> list[str]:
    return [f"{command.strip()};" for command in locus.spelling.text.split(";")[:-1]]


def _single(locus: Locus) -> Job:
    model = [*data_files.nexus_comments(locus), *_settings(locus)]
    if locus.tree is None:
        return _job(locus.name, [locus], [], [*model, *_SAMPLING])
    trees = ["begin trees;", f"  tree fitted = [&U] {newick(locus.tree)}", "end;"]
    # With every value fixed there would be no move, and MrBayes would refuse to start.
    start = ["mcmcp nruns=1 nchains=1;", "startvals tau=fitted V=fitted;", "mcmc ngen=1;"]
    return _job(locus.name, [locus], trees, [*model, *start])


def _partitioned(loci: Sequence[Locus]) -> Job:
    commands, blocks = [], defaultdict(list)
    for number, (locus, sites) in enumerate(data_files.site_ranges(loci), 1):
        commands += [*data_files.nexus_comments(locus), f"charset {locus.name} = {sites};"]
        for setting in _settings(locus):
            blocks[setting].append(number)
    names = ", ".join(locus.name for locus in loci)
    commands += [f"partition {MATRIX} = {len(loci)}: {names};", f"set partition={MATRIX};"]
    # MrBayes builds the whole model again after each command, so blocks share them.
    commands += [
        setting.replace(" ", f" applyto=({numbers(each, ',')}) ", 1)
        for setting, each in sorted(blocks.items())
    ]
    commands += [
        "unlink statefreq=(all) revmat=(all) tratio=(all) shape=(all) pinvar=(all);",
        "prset applyto=(all) ratepr=variable;",
    ]
    return _job(MATRIX, loci, [], [*commands, *_SAMPLING])


def _job(name: str, loci: Sequence[Locus], trees: list[str], commands: list[str]) -> Job:
    sequences = data_files.sequences(loci, _STATE_SETS)
    rows = data_files.rows({name: "\n".join(_LINE.findall(x)) for name, x in sequences.items()})
    nexus = data_files.lines(
        "#NEXUS",
        "begin data;",
        f"  dimensions ntax={len(rows)} nchar={sum(x.alignment.n_sites for x in loci)};",
        f"  format datatype={_data_type(loci)} gap=- missing=?;",
        "  matrix",
        *rows,
        "  ;",
        "end;",
        *trees,
        "begin mrbayes;",
        *(f"  {line}" for line in ("set autoclose=yes nowarn=yes;", *commands, "quit;")),
        "end;",
    )
    return Job(["mb", f"{name}.nex"], {f"{name}.nex": nexus})


def _data_type(loci: Sequence[Locus]) -> str:
    parts, end = [], 0
    for alphabet, run in groupby(loci, lambda locus: locus.alignment.alphabet.name):
        start, end = end + 1, end + sum(locus.alignment.n_sites for locus in run)
        parts.append(f"{alphabet}:{start}-{end}")
    return f"mixed({','.join(parts)})" if len(parts) > 1 else loci[0].alignment.alphabet.name


PROGRAM = Program("MrBayes", 4, _spell, _single, _partitioned)
