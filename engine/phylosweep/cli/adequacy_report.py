"""How `adequacy` reads in a terminal."""

import textwrap

from phylosweep.api.adequacy_result import AdequacyResults
from phylosweep.api.results import DatasetResult
from phylosweep.cli.output import print_table, show
from phylosweep.cli.reports import heading
from phylosweep_store.adequacy_records import LEVEL, STATISTICS, verdict


def print_adequacy(results: AdequacyResults) -> None:
    loci = results.tested.datasets
    if len(loci) == 1:
        _print_locus(loci[0])
    elif loci:
        _print_loci(results)


def _print_locus(locus: DatasetResult) -> None:
    overall, *tests = locus.fit_set.adequacy
    show(heading(locus.name, locus.dataset))
    show(f"{overall.model} against {overall.n_samples:,} alignments simulated from its fit\n")
    rows: list[list[object]] = [
        [t.statistic, t.observed, t.expected, t.sd, t.p_value, t.mcse] for t in tests
    ]
    print_table(
        ["statistic", "observed", "expected", "sd", "p_value", "mcse"],
        [*rows, [overall.statistic, None, None, None, overall.p_value, overall.mcse]],
        {"observed": 1, "expected": 1, "sd": 1, "p_value": _digits(overall.n_samples), "mcse": 3},
    )
    show("\n" + textwrap.fill(verdict(locus.fit_set.adequacy), 100))


def _print_loci(results: AdequacyResults) -> None:
    rows = []
    for each in results.tested.datasets:
        tests = each.fit_set.adequacy
        remark = "rejected" if tests[0].rejected else "not rejected"
        remark += ", unconverged" * (not tests[0].converged)
        rows.append([each.name, tests[0].model, *(t.p_value for t in tests), remark])
    n_samples = tests[0].n_samples
    show(f"P values, each from {n_samples:,} alignments simulated from the locus's fit\n")
    digits = dict.fromkeys(STATISTICS, _digits(n_samples))
    print_table(["locus", "model", *STATISTICS, "verdict"], rows, digits)
    show(f"\nRejections at P <= {LEVEL}, which adequate models would get {LEVEL:.0%} of the time\n")
    rates = results.rate_rows()
    print_table([*rates[0]], [[*row.values()] for row in rates], {"rejection_rate": 3, "mcse": 3})


def _digits(n_samples: int) -> int:
    """Enough that the least P value does not read as 0."""
    return max(3, len(str(n_samples)))
