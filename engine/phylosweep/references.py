"""Trees, matrices and selections that settings refer to."""

from collections.abc import Collection, Iterable
from pathlib import Path

import numpy as np

from phylosweep.formats.files import in_folder
from phylosweep.formats.matrices import read_matrix
from phylosweep.formats.trees import parse_tree, read_tree
from phylosweep.keys import content_key
from phylosweep_core.errors import PhylosweepError, suggestion
from phylosweep_core.models.matrix import Matrix
from phylosweep_core.models.model import Model
from phylosweep_core.models.strings import is_model
from phylosweep_core.trees.topology import canonical, on_taxa
from phylosweep_core.trees.tree import Tree


def given_tree(
    text: str, folder: Path, keywords: Collection[str], needs_lengths: bool, rooted: bool = False
) -> Tree:
    """The tree in a file or in Newick text. Unless `rooted`, it is drawn one way for all roots."""
    source, tree = tree_as_written(text, folder, keywords)
    tree = on_taxa(tree, sorted(tree.taxa), source)
    tree = tree if rooted else canonical(tree)
    if needs_lengths:
        require_lengths(tree, source)
    return tree


def require_lengths(tree: Tree, source: str) -> None:
    if not (np.isfinite(tree.branch_lengths) & (tree.branch_lengths >= 0)).all():
        raise PhylosweepError(
            f"{source} has missing or negative branch lengths. Give every branch a length."
        )


def is_newick(text: str) -> bool:
    return text.lstrip().startswith("(")


def tree_as_written(text: str, folder: Path, keywords: Collection[str]) -> tuple[str, Tree]:
    """How messages refer to the tree in a file or in Newick text, and the tree."""
    if is_newick(text):
        return "the tree", parse_tree(text, "the tree")
    path = in_folder(folder, text)
    if keywords and not set(text) & set("./") and not path.exists():
        raise PhylosweepError(
            f'"{text}" is not a tree file or method. {suggestion(text, keywords)}'
        )
    return str(path), read_tree(path)


def own_matrices(paths: Iterable[str], folder: Path) -> dict[str, Matrix]:
    """The user's matrices, by name."""
    matrices: dict[str, Matrix] = {}
    for path in (in_folder(folder, each) for each in paths):
        if set(path.name) & set("+,{}") or path.name in matrices or is_model(path.name):
            raise PhylosweepError(
                f"{path}: a matrix needs a name of its own, without + , {{ or }}. Rename the file."
            )
        matrices[path.name] = read_matrix(path)
    return matrices


def matrix_keys(models: Iterable[Model], own: Collection[str]) -> dict[str, str]:
    """What identifies the user's matrices among these models, since their names do not."""
    used = {model.matrix.name: model.matrix for model in models if model.matrix.name in own}
    return {name: content_key(m.exchangeabilities, m.frequencies) for name, m in used.items()}


def require_alphabet(models: Iterable[Model], alphabet: str | None, data: str) -> None:
    """All the models must suit the data, or each other if its `alphabet` is not known yet."""
    spelled = {"dna": "DNA", "protein": "protein"}
    for model in models:
        alphabet = alphabet or model.alphabet.name
        if model.alphabet.name != alphabet:
            raise PhylosweepError(
                f"{model} is a {spelled[model.alphabet.name]} model, but {data} holds "
                f"{spelled[alphabet]}. Choose other models, or set the alphabet."
            )


def selection_in(model: str) -> str | None:
    """The rest of a model that is given as a criterion's choice, as in "selected:bic"."""
    word, colon, rest = model.strip().partition(":")
    return rest if colon and word.lower() == "selected" else None
