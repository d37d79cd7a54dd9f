"""The cost of `disagreement` under each kind of support, and its SH-aLRT beside IQ-TREE's.

python -m benchmarks.disagreement FOLDER_OF_LOCI [--bootstrapped N]
"""

import argparse
import re
import tempfile
from pathlib import Path

import numpy as np

import phylosweep
from benchmarks.measuring import iqtree, table
from phylosweep.formats.trees import parse_tree
from phylosweep_core.models.strings import parse_model
from phylosweep_core.trees.splits import splits
from phylosweep_core.trees.topology import on_taxa

_SUPPORT = re.compile(r"\)([\d.e-]+):[^,)]+")


def support_by_split(newick, taxa=None):
    tree = parse_tree(_SUPPORT.sub(r"):\1", newick), "the tree")
    tree = on_taxa(tree, taxa or tree.taxa)
    return tree.taxa, dict([*zip(splits(tree), tree.branch_lengths, strict=True)][tree.n_taxa :])


def beside_iqtree(path, model, newick, folder):
    """Our support and IQ-TREE's, for each split. Trees with a polytomy are passed over."""
    alignment, (taxa, ours) = phylosweep.read_alignment(path), support_by_split(newick)
    if len(ours) < alignment.n_taxa - 3:
        return []
    (folder / "a.fa").write_text(phylosweep.format_alignment(alignment, "fasta"))
    (folder / "a.nwk").write_text(_SUPPORT.sub("):0.01", newick))
    model += "+FO" * (parse_model(model).frequency_mode == "ml")
    iqtree(folder / "a.fa", "-te", folder / "a.nwk", "-m", model, "-alrt", 10_000, "-seed", 1)
    _, theirs = support_by_split((folder / "a.iq.treefile").read_text(), taxa)
    return [(value, theirs[split] / 100) for split, value in ours.items()]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("loci", type=Path)
    parser.add_argument("--bootstrapped", type=int, default=2, help="loci, since it is slow")
    asked = parser.parse_args()
    paths = sorted(asked.loci.iterdir())
    runs = {
        "SH-aLRT": phylosweep.disagreement(paths, workers=1),
        "SH-aLRT, seed 2": phylosweep.disagreement(paths, seed=2, workers=1),
        "ML bootstrap": phylosweep.disagreement(
            paths[: asked.bootstrapped], support="ml-bootstrap", workers=1
        ),
    }
    row = table("Support", "Loci", "Selecting, s a locus", "Comparing, s a locus")
    for name, found in runs.items():
        steps = found.selection.datasets, found.compared.datasets
        seconds = (np.mean([each.fit_set.cpu_seconds for each in step]) for step in steps)
        row(name, len(steps[1]), *(f"{each:.2f}" for each in seconds))
    first, second, _ = runs.values()
    print(f"\n{first.summary}\n")
    print(
        "Distances that the seed changed:", sum(first.pairs.rf_distance != second.pairs.rf_distance)
    )
    print("Verdicts that it changed:", sum(first.loci.outcome != second.loci.outcome))
    values = []
    with tempfile.TemporaryDirectory() as folder:
        for path, each in zip(paths, first.loci.itertuples(), strict=True):
            if each.model_a != each.model_b:
                values += beside_iqtree(path, each.model_a, each.tree_a, Path(folder))
    ours, theirs = np.array(values).T
    print(
        f"Against IQ-TREE, over {len(ours)} splits: mean difference {np.mean(ours - theirs):.3f}, "
        f"mean size {np.mean(abs(ours - theirs)):.3f}, largest {np.max(abs(ours - theirs)):.3f}; "
        f"{np.sum((ours >= 0.8) != (theirs >= 0.8))} on opposite sides of 0.8"
    )


if __name__ == "__main__":
    main()
