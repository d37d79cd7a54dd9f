"""The names of loci in a study that grows call by call."""

import os
from collections.abc import Mapping

from phylosweep.sources.locus import Locus, as_text
from phylosweep_store.places import KnownInputs


def named_apart(loci: Mapping[str, Locus], known: KnownInputs) -> dict[str, Locus]:
    """The loci under names that displace no results but those of the same file before an edit.

    A file keeps the name that it has in the study. A new one is named by its path from the working
    folder, or else as in `loci`, with more of its folders if another file has that name.
    """
    by_place = {place: name for name, place in known.places.items()}
    kept = {by_place[each.place] for each in loci.values() if each.place in by_place}
    named: dict[str, Locus] = {}

    def is_free(name: str, locus: Locus) -> bool:
        is_new = name not in known.places and name not in known.checksums
        is_moved = known.checksums.get(name) == locus.checksum and name not in kept
        return (is_new or is_moved) and name not in named

    for name, locus in loci.items():
        inside = as_text(os.path.relpath(locus.path))
        first = name if locus.block or inside.startswith("..") else inside
        options = first, *(each for each in locus.names if len(each) > len(first))
        free = (each for each in options if is_free(each, locus))
        named[by_place.get(locus.place) or next(free, f"{first} ({locus.place})")] = locus
    return named
