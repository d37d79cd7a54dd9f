"""Rewrites the manual's reference tables from the code: `make docs`.

What stands between `<!-- generated: NAME ARGUMENTS -->` and `<!-- end -->` is the work of the
function NAME below, which is given the old text and the arguments.
"""

import inspect
import json
import re
import textwrap
import tomllib
from collections import Counter
from dataclasses import MISSING, fields
from importlib.resources import files as package_files
from pathlib import Path

from typer.main import get_command

import phylosweep
from phylosweep.analyses import compare_settings, fittable, support_data, support_settings
from phylosweep.cli import app
from phylosweep.formats import files, rows, trees
from phylosweep.sources.simulation_settings import MAX_CELLS
from phylosweep.study import factors, kinds, loading, targets
from phylosweep.study.presets import preset_names, preset_path
from phylosweep.sweep import cluster_file, shards, workers
from phylosweep_core.mcmc import sampling
from phylosweep_core.models import composite, dna, sets, strings
from phylosweep_store.columns import DESCRIPTIONS, VIEW_COLUMNS, VIEW_ROWS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
COMMANDS = get_command(app).commands
UNDESCRIBED = "DESCRIBE THIS SETTING"

_REGION = re.compile(r"^(<!-- generated: (.*?) -->\n)(.*?)^(?=<!-- end -->)", re.M | re.S)
_SETTINGS = {
    **kinds.SOURCES,
    **kinds.ANALYSES,
    "study": kinds.StudyFile,
    "target": targets.Target,
    "cluster": cluster_file.ClusterFile,
}


def _table(heading, lines):
    body = "".join(f"| {' | '.join(map(str, line))} |\n" for line in lines).replace("|  |", "| |")
    return f"| {' | '.join(heading)} |\n{'|---' * len(heading)}|\n{body}"


def _codes(names):
    return ", ".join(f"`{name}`" for name in names)


def _filled(text):
    return textwrap.fill(text, 100, break_on_hyphens=False) + "\n"


def _escaped(text):
    return re.sub(r"([*<|])", r"\\\1", text)


def commands(_):
    lines = [
        (f"[`{name}`](reference.md#{name})", command.help.partition("\n")[0])
        for name, command in COMMANDS.items()
    ]
    return _table(("Command", "Does"), lines)


def _options(command):
    """Each argument and option in `--help`, as its usage, its default and its meaning."""
    for parameter in command.params:
        usage, text = parameter.get_help_record(command.context_class(command))
        meaning, *notes = text.split("  [")
        default = "".join(re.findall(r"^(?:default: |(?=required))([^;\]]*)", "".join(notes[:1])))
        usage = re.sub(r" <(str|int|list\[str\])>", "", usage).replace("|", r"\|")
        yield f"`{usage}`", _escaped(default.replace("required", "Required")), _escaped(meaning)


def _signature(name):
    signature = inspect.signature(getattr(phylosweep, name))
    bare = [each.replace(annotation=each.empty) for each in signature.parameters.values()]
    text = f"phylosweep.{name}{inspect.Signature(bare)}"
    return f"```text\n{textwrap.fill(text, 96, subsequent_indent='    ')}\n```\n"


def reference(_):
    heading = ("Option", "Default", "Meaning")
    options = {name: [*_options(command)] for name, command in COMMANDS.items()}
    counts = Counter(each for own in options.values() for each in own)
    commonest = {}
    for each, count in counts.most_common():
        if count > 2:
            commonest.setdefault(each[0].strip("`").split()[0], each)
    shared = {each: word for word, each in sorted(commonest.items())}
    parts = ["## Shared options\n", _table(heading, shared)]
    for name, own in options.items():
        parts += [f"## {name}\n", _signature(name)]
        if particular := [each for each in own if each not in shared]:
            parts.append(_table(heading, particular))
        if common := [shared[each] for each in own if each in shared]:
            parts.append(_filled(f"Shared: {_codes(common)}."))
    parts.append("## Only in Python\n")
    for name in phylosweep.__all__:
        if name not in COMMANDS and inspect.isfunction(function := getattr(phylosweep, name)):
            parts += [_signature(name), _filled(function.__doc__.partition("\n")[0])]
    return "\n".join(parts)


def settings(old, name, *described_elsewhere):
    """The page gives the order, the meanings, and in words any default that is None in the code."""
    written = {row[0]: row[1:] for row in re.findall(r"^\| `(\w+)` \|(.*?)\| (.*) \|$", old, re.M)}
    skipped = {each.name for other in described_elsewhere for each in fields(_SETTINGS[other])}
    known = {each.name: each for each in fields(_SETTINGS[name]) if each.name not in skipped}
    lines = []
    for setting in filter(known.__contains__, written | known):
        field, (words, meaning) = known[setting], written.get(setting, ("", UNDESCRIBED))
        if field.default is MISSING and field.default_factory is MISSING:
            words = "Required"
        elif field.default not in (None, MISSING, (), ""):
            words = f"`{json.dumps(field.default)}`"
        lines.append((f"`{setting}`", words.strip(), meaning))
    return _table(("Setting", "Default", "Meaning"), lines)


def presets(_):
    files = {name: tomllib.loads(preset_path(name).read_text()) for name in preset_names()}
    return _table(("Preset", "Asks"), [(f"`{n}`", f["description"]) for n, f in files.items()])


def dna_models(_):
    lines = []
    for unequal, matrix in dna.DNA_MATRICES.items():
        equal = matrix.equal_frequency_name
        others = [other for other, name in dna.DNA_SYNONYMS.items() if name in (equal, unequal)]
        lines.append(("".join(map(str, matrix.rate_classes)), equal, unequal, ", ".join(others)))
    heading = ("Rate classes (AC AG AT CG CT GT)", "Equal frequencies", "Unequal", "Also written")
    return _table(heading, lines)


def model_sets(_):
    lines = [
        (f"`{name}`", len(sets.candidate_models(name)), text[0].upper() + text[1:])
        for name, text in sets.MODEL_SETS.items()
    ]
    return _table(("Set", "Models", "Made from"), lines)


def citations(_):
    works = tomllib.loads(
        (package_files("phylosweep_dashboard") / "report" / "references.toml").read_text("utf-8")
    )
    return "".join(f"- {work}\n" for work in works.values())


def views(_):
    by_dataset = [name for name, columns in VIEW_COLUMNS.items() if "dataset_id" in columns]
    groups = {"dataset": by_dataset, "condition": [n for n in VIEW_ROWS if n not in by_dataset]}
    parts = []
    for unit, names in groups.items():
        common = [c for c in VIEW_COLUMNS[names[0]] if all(c in VIEW_COLUMNS[n] for n in names)]
        lines = [
            (f"`{name}`", VIEW_ROWS[name], _codes(c for c in VIEW_COLUMNS[name] if c not in common))
            for name in names
        ]
        parts += [f"## By {unit}\n", _filled(f"All have {_codes(common)}.")]
        parts.append(_table(("View", "A row is", "Its other columns"), lines))
    return "\n".join(parts)


def columns(_):
    lines = [(f"`{name}`", _escaped(text)) for name, text in sorted(DESCRIPTIONS.items())]
    return _table(("Column", "Meaning"), lines)


def limits(_):
    most = {
        "GiB in a file, and in what it unpacks to": files.MAX_BYTES // 2**30,
        "Taxa in an alignment, a tree or a simulation": rows.MAX_TAXA,
        "Sites in an alignment": rows.MAX_SITES,
        "Depth of a tree's parentheses": trees.MAX_DEPTH,
        "Taxa x sites in a simulation": MAX_CELLS,
        "Taxa in a fit": fittable.MAX_TAXA,
        "Gamma categories": strings.MAX_CATEGORIES,
        "Classes in a mixture": composite.MAX_CLASSES,
        "Folds or resamples in a comparison": compare_settings.MAX_REFITS,
        "Taxa in resampling": support_data.MAX_TAXA,
        "Replicates in resampling": support_settings.MAX_REPLICATES,
        "Trees held in a parsimony replicate": support_settings.MAX_TREES,
        "Taxa in the MCMC": sampling.MAX_TAXA,
        "Conditions in a study": factors.MAX_CONDITIONS,
        "Replicates in a study": targets.MAX_REPLICATES,
        "Tasks in a study (datasets x analyses, over all conditions)": loading.MAX_TASKS,
        "Workers on one machine": workers.MAX_WORKERS,
        "Jobs in a queue": cluster_file.MAX_JOBS,
        "Shards": shards.MAX_SHARDS,
    }
    return _table(("What", "At most"), [(what, f"{limit:,}") for what, limit in most.items()])


def regenerated(text):
    def region(match):
        name, *arguments = match[2].split()
        return f"{match[1]}\n{globals()[name](match[3], *arguments)}\n"

    return _REGION.sub(region, text)


if __name__ == "__main__":
    for page in PAGES:
        if (new := regenerated(old := page.read_text("utf-8"))) != old:
            page.write_text(new, "utf-8")
            print("Rewrote", page.relative_to(ROOT))
