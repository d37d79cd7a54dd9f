"""Which study and condition the results of a command join."""

from pathlib import Path

import pytest

import phylosweep
from phylosweep import PhylosweepError
from tests.sweep.samples import write_alignment, write_study

pytestmark = pytest.mark.usefixtures("folder")

TREE = "((t1,t2),(t3,t4),(t5,t6));"


def select(**options):
    return phylosweep.select(write_alignment("a.fasta"), models="JC", db="phylosweep.db", **options)


def test_a_command_leaves_the_study_of_a_file_alone():
    phylosweep.run(write_study(), replicates=1, workers=1)
    before = phylosweep.sql("SELECT * FROM studies")
    with pytest.raises(PhylosweepError, match="was run from a study file"):
        select(study="small")
    assert phylosweep.sql("SELECT * FROM studies").equals(before)


@pytest.mark.parametrize(("name", "message"), [(" ", "is blank"), ("x@1", "names of archives")])
def test_a_command_refuses_the_names_that_a_file_cannot_have(name, message):
    with pytest.raises(PhylosweepError, match=message):
        select(study=name)


def test_a_tree_makes_one_condition_however_its_path_is_typed(folder):
    Path("t.nwk").write_text(TREE)
    for tree in ("t.nwk", "./t.nwk", folder / "t.nwk"):
        select(tree=tree)
    [label] = phylosweep.sql("SELECT condition FROM model_fits")["condition"]
    assert "tree=t.nwk" in label


@pytest.mark.parametrize(
    ("alignments", "name"),
    [
        ("loci.2024", "small-loci.2024"),
        ("loci.2024/**/*.fasta", "small-loci.2024"),
        ("loci.2024/v@2.fasta", "small-v-2"),
    ],
)
def test_other_data_give_a_study_the_name_of_their_place(alignments, name):
    write_alignment("loci.2024/v@2.fasta")
    study = write_study(('[factors]\nmodel = ["JC", "HKY+G"]', 'model = "HKY+G"'))
    assert phylosweep.run(study, alignments=alignments, workers=1).study == name
