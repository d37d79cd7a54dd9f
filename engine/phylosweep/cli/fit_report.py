"""How `fit` reads in a terminal."""

from phylosweep.api.results import Results
from phylosweep.cli.output import print_table, show
from phylosweep.cli.reports import heading, print_caution


def print_fit(results: Results) -> None:
    for each in results.datasets:
        [row], parts = each.rows("model_fits"), each.fit_set.fits[0].details
        assert parts is not None
        scores = {"aic": "AIC", "aicc": "AICc", "bic": "BIC"}
        if row["family"] == "partition":
            scores |= {"partition_bic": "partition BIC", "marginal_aic": "marginal AIC"}
        show(heading(each.name, each.dataset))
        for name, value in (
            ("model", row["model"]),
            ("log-likelihood", f"{row['log_likelihood']:.4f}"),
            ("free parameters", row["n_parameters"]),
            *((name, f"{row[score]:.4f}") for score, name in scores.items() if row[score]),
            ("estimates", row["family"] != "partition" and row["fitted_model"]),
            ("tree length", f"{row['tree_length']:.6g}"),
            ("tree", row["tree"]),
            ("flags", row["flags"] or False),
        ):
            if value is not False:
                show(f"{name:<17}{value}")
        if len(parts.components) > 1:
            show()
            table = [
                [c.name, c.weight, c.rate, c.n_short_edges, c.fitted_model]
                for c in parts.components
            ]
            print_table(["component", "weight", "rate", "short edges", "estimates"], table)
            show("--rows components --format csv gives each one's tree.")
        print_caution(row)
        show()
