"""A study's main results, analysis by analysis."""

from collections.abc import Collection, Iterator
from dataclasses import replace

from phylosweep_dashboard.blocks import Block, Heading, Note, Text
from phylosweep_dashboard.kinds import KINDS
from phylosweep_dashboard.part import Part
from phylosweep_dashboard.sections import headlines, loci
from phylosweep_store.queries import outline


def blocks(part: Part) -> Iterator[Block]:
    sentences = [*_by_analysis(part, KINDS), *_together(part)]
    if sentences:
        yield Heading("What did it find?")
        yield from map(Text, sentences)
        yield Note(
            "Brackets hold 95% intervals, and the chosen levels of every factor are pooled. A "
            "small study can miss a real difference: the other pages show how large it could be."
        )


def with_loci(part: Part) -> Iterator[Block]:
    """The table of loci, under the answers of the analyses that build on its choices."""
    yield from map(Text, _by_analysis(part, [name for name, kind in KINDS.items() if kind.tab]))
    yield from loci.overview(part)


def _by_analysis(part: Part, kinds: Collection[str]) -> Iterator[str]:
    analyses = outline.analyses(part.store)
    analyses = analyses[(analyses["study"] == part.study) & analyses["kind"].isin(list(kinds))]
    for name, kind in zip(analyses["analysis"], analyses["kind"], strict=True):
        tell = KINDS[kind].findings
        if tell and (said := "\n".join(tell(replace(part, analysis=name)))):
            yield f"Analysis {name}:\n{said}" if len(analyses) > 1 else said


def _together(part: Part) -> Iterator[str]:
    if "heuristic" in part.traits:
        yield from headlines.heuristic(part)
    if "support" in part.traits:
        yield from headlines.support(part)
