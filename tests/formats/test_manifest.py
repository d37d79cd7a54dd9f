"""Other people's files, as their manifest describes them."""

import csv

from phylosweep.formats.alignments import read_alignment
from phylosweep.formats.partitions import read_partitions

ALIGNMENT_OF = {
    "example.nex": "example.phy",
    "prim2.part": "prim.phy",
    "mammals128.part": "mammals128.phy",
}
MORPHOLOGY = {"cynmix.nex": 166}


def test_every_alignment_and_partition_file(public_data):
    with (public_data / "MANIFEST.tsv").open(encoding="utf-8") as manifest:
        entries = [e for e in csv.DictReader(manifest, delimiter="\t") if e["format"] != "TSV"]
    assert {e["file"] for e in entries if "partitions" in e["format"]} == set(ALIGNMENT_OF)
    for entry in entries:
        name, n_sites = entry["file"], int(entry["sites"])
        alignment = read_alignment(public_data / ALIGNMENT_OF.get(name, name))
        if name in ALIGNMENT_OF:
            assert len(read_partitions(public_data / name).site_blocks(alignment, name)) == n_sites
        else:
            assert alignment.codes.shape == (int(entry["taxa"]), n_sites - MORPHOLOGY.get(name, 0))
            assert alignment.alphabet.name in entry["alphabet"].lower()
