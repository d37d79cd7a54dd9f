"""The command that checks a stored result by making it again."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import phylosweep
from phylosweep.cli.options import Db, Formatted
from phylosweep.cli.output import print_rows, say
from phylosweep_store.location import store_files


def replay(
    dataset_id: Annotated[int, Argument(metavar="DATASET_ID", help="From a view's dataset_id.")],
    alignment: Annotated[
        str | None, Option(metavar="FILE", help="Write the alignment here, as FASTA.")
    ] = None,
    tree: Annotated[str | None, Option(metavar="FILE", help="Write the true tree here.")] = None,
    trust: Annotated[
        list[str] | None,
        Option(metavar="FILE", help="Run the study's own functions from this Python file."),
    ] = None,
    db: Db = None,
    format: Formatted = "table",
) -> None:
    """Regenerate one dataset, rerun it, and compare with the store."""
    from phylosweep.formats.saving import require_writable, write_lines

    require_writable([Path(each) for each in (alignment, tree) if each], store_files(db))
    found = phylosweep.replay(dataset_id, db=db, trust=trust or ())
    if alignment:
        fasta = phylosweep.format_alignment(found.alignment, "fasta")
        write_lines(Path(alignment), fasta.splitlines())
    if tree and found.true_tree:
        write_lines(Path(tree), [found.true_tree])
    elif tree:
        say(f"This dataset has no true tree, so {tree} was not written.")
    rows = [asdict(each) for each in found.comparisons]
    print_rows(list(rows[0]), [list(row.values()) for row in rows], format)
    say(
        f"The alignment of {found.alignment.n_taxa:,} taxa and {found.alignment.n_sites:,} sites "
        f"{'has' if found.same_alignment else 'does not have'} the stored checksum."
    )
    if not found.is_regenerated:
        say("It is the stored output of a user's simulator, which was not run. See --trust.")
    if not found.matches:
        say("The replay differs from the store.")
        raise typer.Exit(1)
