"""The dictionary of the views and their columns."""

from typing import get_args

from phylosweep_core.criteria.verdict import Verdict
from phylosweep_store.disagreement_records import OUTCOMES
from phylosweep_store.records import (
    DETAILED_SCORES,
    FREQUENCIES,
    PARAMETERS,
    RATES,
    SCORED_CRITERIA,
)
from phylosweep_store.spellings import criterion_name
from phylosweep_store.tallies import THRESHOLDS

VIEW_ROWS = {
    "model_fits": "a model fitted to a dataset",
    "model_scores": "a model under a criterion that scores it, on a dataset",
    "model_averages": "a parameter averaged over the models by a criterion's weights, on a dataset",
    "criterion_disagreements": "the trees under the choices of a pair of criteria, on a dataset",
    "fit_components": "a block or class of a fitted model",
    "tree_accuracy": "an estimated tree beside the true one",
    "model_preferences": "a criterion's choice within a scope, on a dataset",
    "model_selections": "a criterion's choice on a dataset",
    "hlrt_steps": "a likelihood ratio test on the hLRT's path",
    "parameter_errors": "an estimate beside its true value",
    "heuristic_comparison": "a heuristic search beside the exhaustive one, on a dataset",
    "model_adequacy": "a statistic of a model's adequacy, on a dataset",
    "clade_support": "a split under a method, on a dataset",
    "support_runs": "a method's run on a dataset, with its diagnostics and trees",
    "study_datasets": "a dataset under an analysis, with its source, true tree and cost",
    "task_failures": "a task that failed",
    "criterion_accuracy": "a criterion in a condition",
    "criterion_agreement": "a pair of criteria in a condition",
    "criterion_differences": "the paired difference in accuracy of two criteria in a condition",
    "criterion_concordance": "how often a condition's criteria name one, two, three... models",
    "selection_errors": "how a criterion's choices in a condition relate to the true model",
    "rate_category_bias": "a kind of rate variation that a criterion chose in a condition",
    "parameter_count_bias": "a number of parameters that a criterion chose in a condition",
    "aic_bias": "a model in a condition",
    "criterion_preferences": "a model that a criterion could prefer, in a scope and a condition",
    "criterion_performance": "how good a criterion's choices are, in a scope and a condition",
    "adequacy_rates": "how often a statistic rejects the model in a condition",
    "support_calibration": "a bin of support values in a condition",
    "support_scores": "a method's Brier score and wrong clades in a condition",
    "study_progress": "an analysis in a condition",
    "condition_factors": "a factor's level in a condition",
    "study_tasks": "a task that has run",
    "task_selections": "a task and a criterion, whether or not it made a choice",
    "task_pairs": "a task and a pair of criteria",
    "task_concordance": "a task, with the number of models that its criteria name",
    "task_fits": "a task of a fit or compare analysis and a model, whether or not it was fitted",
    "task_preferences": "a task, a criterion and a scope, whether or not it made a choice",
}
"""What a row of each view is."""

_ANALYSIS = "study condition analysis factors"
_CONDITION = f"{_ANALYSIS} true_model"
_DATASET = f"{_ANALYSIS} dataset_id dataset replicate true_model n_taxa n_sites"
_TASK = f"{_DATASET} condition_id analysis_id"
_CAVEATS = "n_undefined n_failed n_unconverged"
_PAIR = "criterion_a criterion_b"
_SCORES = " ".join(f"{c} {c}_delta {c}_weight {c}_in_95_set" for c in SCORED_CRITERIA)
_SELECTION = """selected_model correct verdict rate_category n_model_parameters
    score weight n_in_95_set converged note"""
_VERDICTS = {name: name.replace("_", " ") for name in get_args(Verdict)}
_VERDICT_SHARES = " ".join(f"share_{name} mcse_{name}" for name in _VERDICTS)
_BIAS = f"n n_selected share mcse n_correct n_recovered recovered_share recovered_mcse {_CAVEATS}"
_TREE = "rf_distance topology_recovered branch_score"
_PREFERENCE = f"selected_model family score converged note rekl_excess {_TREE}"
_SERIES = f"{_CONDITION} method reference converged"
_WRONG = " ".join(f"n_{x} wrong_{x} wrong_{x}_mcse" for x in THRESHOLDS)

_COLUMNS = {
    "model_fits": f"""{_DATASET} model log_likelihood n_parameters converged {_SCORES}
        {" ".join(PARAMETERS)} fitted_model tree n_short_edges flags model_string family criterion
        {" ".join(DETAILED_SCORES)} rekl_mcse""",
    "model_scores": f"{_DATASET} criterion model score weight in_95_set converged",
    "model_averages": f"""{_DATASET} criterion parameter importance estimate infinite_weight n_fits
        converged""",
    "criterion_disagreements": f"""{_DATASET} {_PAIR} model_a model_b outcome rf_distance
        branch_score tree_length_a tree_length_b loss_a loss_b support_method threshold n_samples
        n_supported n_supported_only_a n_supported_only_b n_conflicts support_change
        support_change_mcse support_change_taxa differing_splits tree_a tree_b converged""",
    "fit_components": f"""{_DATASET} model criterion family converged component component_model
        weight rate n_short_edges {" ".join(PARAMETERS)} fitted_model tree true_block""",
    "tree_accuracy": f"{_DATASET} model criterion family converged flags n_short_edges {_TREE}",
    "model_preferences": f"{_DATASET} criterion scope {_PREFERENCE}",
    "model_selections": f"{_DATASET} criterion {_SELECTION}",
    "hlrt_steps": f"""{_DATASET} criterion step hypothesis null_model alternative_model
        lr_statistic df p_value rejected""",
    "parameter_errors": f"""{_DATASET} model criterion component converged parameter truth
        estimate error""",
    "heuristic_comparison": f"""{_DATASET} heuristic exhaustive_analysis criterion status
        heuristic_model exhaustive_model same_model loss_per_taxon_per_site heuristic_fits
        exhaustive_fits heuristic_cpu_seconds exhaustive_cpu_seconds converged""",
    "model_adequacy": f"""{_DATASET} model criterion statistic observed expected sd p_value mcse
        uncentred_p_value rejected n_samples converged""",
    "clade_support": f"""{_DATASET} method model taxa clade_size support mcse correct reference
        converged""",
    "support_runs": f"""{_DATASET} method model n_samples converged verdict asdsf min_ess max_rhat
        max_split_error n_steps reference n_reference_splits n_clades n_scored n_correct consensus
        best_tree parsimony_length consistency_index retention_index n_shortest_trees
        cpu_seconds""",
    "study_datasets": f"""{_DATASET} alphabet n_patterns generating_model true_tree source seed
        checksum topology n_candidates n_fits skipped cpu_seconds run_id""",
    "task_failures": f"{_DATASET} reason",
    "criterion_accuracy": f"{_CONDITION} criterion n accuracy mcse distinct_models {_CAVEATS}",
    "criterion_agreement": f"{_CONDITION} {_PAIR} n agreement mcse dissimilarity {_CAVEATS}",
    "criterion_differences": f"{_CONDITION} {_PAIR} n n_only_a n_only_b difference mcse {_CAVEATS}",
    "criterion_concordance": f"{_CONDITION} n_models n n_datasets share mcse n_partial {_CAVEATS}",
    "selection_errors": f"{_CONDITION} criterion n {_VERDICT_SHARES} {_CAVEATS}",
    "rate_category_bias": f"{_CONDITION} criterion rate_category {_BIAS}",
    "parameter_count_bias": f"{_CONDITION} criterion n_model_parameters {_BIAS}",
    "aic_bias": f"""{_CONDITION} model criterion family n mean_aic rekl bias mcse raw_bias raw_mcse
        mean_bic mean_short_edges {_CAVEATS} n_flagged""",
    "criterion_preferences": f"""{_CONDITION} criterion scope model n n_selected share mcse
        {_CAVEATS}""",
    "criterion_performance": f"""{_CONDITION} criterion scope n rekl_excess rekl_excess_mcse
        branch_score branch_score_mcse topology_recovery topology_recovery_mcse {_CAVEATS}""",
    "adequacy_rates": f"""{_CONDITION} statistic n rejection_rate mcse uncentred_rate
        uncentred_mcse n_failed n_unconverged""",
    "support_calibration": f"""{_SERIES} bin_low bin_high n n_datasets mean_support
        fraction_correct mcse n_failed""",
    "support_scores": f"""{_SERIES} n n_datasets n_unscored brier brier_mcse full_brier
        full_brier_mcse {_WRONG} n_failed""",
    "study_progress": f"{_ANALYSIS} planned done failed pending",
    "condition_factors": "study condition condition_id position factor level",
    "study_tasks": f"{_TASK} kind fit_set_id reason",
    "task_selections": f"{_TASK} criterion status {_SELECTION}",
    "task_pairs": f"{_TASK} {_PAIR} status same_model difference converged",
    "task_concordance": f"{_TASK} status n_criteria n_models all_defined converged",
    "task_fits": f"""{_TASK} kind model criterion family status converged flags n_short_edges
        aic bic rekl true_deviance expected_true_deviance {_TREE}""",
    "task_preferences": f"{_TASK} criterion scope status {_PREFERENCE}",
}

VIEW_COLUMNS = {view: tuple(names.split()) for view, names in _COLUMNS.items()}
"""The columns of each view, in order."""

_SCORE_NAMES = {name: criterion_name(name) + " risk" * (name == "dt") for name in SCORED_CRITERIA}

DESCRIPTIONS = {
    "study": "The study's name.",
    "condition": "The label of one combination of factor levels.",
    "analysis": "The analysis's name within the condition.",
    "kind": "The kind of analysis: select, fit, compare, support, adequacy or disagreement.",
    "factors": "The condition's levels, as a JSON object of strings.",
    "factor": "A factor's name.",
    "level": "The factor's value in the condition, as text.",
    "position": "The condition's place in the study, from 1.",
    "condition_id": "The condition's number in the store.",
    "analysis_id": "The number in the store of this analysis of this condition.",
    "dataset_id": "The dataset's number in the store, the same in every study that uses it.",
    "fit_set_id": "The number in the store of the task's set of fits.",
    "run_id": "The row of the table `runs` that made the fits.",
    "dataset": "The dataset's name.",
    "replicate": "The replicate's number.",
    "true_model": "The generating model's family; NULL for real data, or a mixed condition.",
    "n_taxa": "Sequences in the alignment.",
    "n_sites": "Sites in the alignment.",
    "n_patterns": "Distinct site patterns.",
    "alphabet": "The kind of sequence.",
    "generating_model": "The generating model with its values.",
    "true_tree": "The generating tree, in Newick.",
    "source": "The settings of the data source, as JSON.",
    "seed": "The dataset's seed, as text.",
    "checksum": "The alignment's checksum.",
    "topology": "The tree that the fits share, in Newick.",
    "n_candidates": "Candidate models.",
    "n_fits": "Models fitted; beside an average, those that have the parameter.",
    "skipped": "The candidates that a heuristic did not fit, as a JSON array.",
    "cpu_seconds": "CPU time spent on the fits, or on the support run.",
    "model": "The model's canonical name, or the study's label for it; NULL for parsimony.",
    "model_string": "The model's canonical name; NULL in a select analysis.",
    "family": "single, partition or mixture; NULL in a select analysis.",
    "n_short_edges": "Edges with fewer than 5 expected substitutions, counted by block or class.",
    "flags": "Estimates that lie on a bound, and classes that collapsed; NULL if there are none.",
    "partition_bic": "The BIC that charges a block's parameters by that block's number of sites.",
    "marginal_aic": "The AIC with each site's likelihood averaged over the blocks' models.",
    "cv": "-2 x the cross-validated log-likelihood.",
    "cv_corrected": "cv, corrected for fitting to fewer sites than the alignment has.",
    "eic": "-2 x the log-likelihood, with a penalty estimated by the bootstrap.",
    "rekl": "-2 x a fit's expected log-likelihood on fresh data. Its mean, in aic_bias, is rEKL.",
    "rekl_mcse": "The error of a fit's rekl from sampling fresh sites; 0 if it is exact.",
    "true_deviance": "-2 x the generating process's log-likelihood on the dataset.",
    "expected_true_deviance": "The expectation of true_deviance over datasets.",
    "component": "The name of a block or class; NULL in a select analysis.",
    "component_model": "The block's or class's own model.",
    "rate": "The component's tree length over the weighted mean of all the components'.",
    "true_block": "The simulated block that the component is matched with.",
    "rf_distance": "The Robinson-Foulds distance from the true tree, or from tree_a to tree_b.",
    "topology_recovered": "1 if the tree has the true topology, and otherwise 0.",
    "topology_recovery": "The share of trees that have the true topology.",
    "branch_score": "The branch score distance, as for rf_distance; in a summary, its mean.",
    "scope": "The models that the criterion chose among: all, or one family.",
    "rekl_excess": "The chosen fit's rekl less the lowest in the scope; in a summary, its mean.",
    **{
        f"{name}_mcse": f"The standard error of {name}."
        for name in ("rekl_excess", "branch_score", "topology_recovery")
    },
    "mean_aic": "The mean AIC.",
    "mean_bic": "The mean BIC.",
    "mean_short_edges": "The mean of n_short_edges.",
    "bias": "rEKL - E(AIC), so positive if AIC is too optimistic; true_deviance is its control.",
    "raw_bias": "rekl - mean_aic: the same bias without the control variate, and noisier.",
    "raw_mcse": "The standard error of raw_bias.",
    "n_flagged": "Datasets on which the fit has flags; they are in n.",
    "log_likelihood": "The maximised log-likelihood.",
    "n_parameters": "K: free parameters, branch lengths included.",
    "converged": "Whether the fit or support run converged, or all of the fits behind a choice.",
    **{
        f"{criterion}{suffix}": text.format(name)
        for criterion, name in _SCORE_NAMES.items()
        for suffix, text in {
            "": "The {}; lower is better. NULL where it is undefined.",
            "_delta": "The {} less the lowest among the dataset's fits.",
            "_weight": "The model's weight by {}.",
            "_in_95_set": "Whether the model is in the 95% set by {}.",
        }.items()
    },
    **{name: f"The {name[-2:].upper()} rate relative to GT; NULL for protein." for name in RATES},
    **{name: f"The frequency of {name[-1].upper()}; NULL for protein." for name in FREQUENCIES},
    "p_inv": "The proportion of invariable sites; NULL without +I.",
    "shape": "The gamma shape; NULL without +G, or when it is infinite.",
    "inverse_shape": "1 / shape: 0 when the shape is infinite, NULL without +G.",
    "tree_length": "The sum of the branch lengths, in expected substitutions per site.",
    "fitted_model": "The model string with its estimates; may be NULL if no criterion chose it.",
    "tree": "The fitted tree in Newick; may be NULL if no criterion chose the model.",
    "criterion": "The criterion's label; beside a fit, the one whose choice the model is, if any.",
    "criterion_a": "Of two criteria, the label that sorts first.",
    "criterion_b": "Of two criteria, the label that sorts last.",
    "status": "selected, undefined, failed or pending (unscored); for a fit, fitted or failed.",
    "selected_model": "The chosen model; NULL where the criterion is undefined or does not apply.",
    "correct": "Whether the choice is the true model, or the split is right; NULL if unknown.",
    "verdict": "correct, too_simple, too_rich or not_nested; for a support run, how it ended.",
    "rate_category": "The chosen model's rate variation: none, +I, +G or +I+G.",
    "n_model_parameters": "The chosen model's free parameters, branch lengths aside.",
    "score": "The model's score under the criterion; lower is better.",
    "in_95_set": "Whether the model is in the criterion's 95% set.",
    "weight": "The model's weight, a class's weight, or a block's share of the sites.",
    "n_in_95_set": "Models in the criterion's 95% set.",
    "note": "Why the criterion made no choice.",
    "step": "The test's place on the path, from 1.",
    "hypothesis": "What the test asks.",
    "null_model": "The simpler model.",
    "alternative_model": "The richer model.",
    "lr_statistic": "Twice the difference in log-likelihood.",
    "statistic": "The name of a statistic of adequacy.",
    "observed": "The statistic on the data. The one named overall is the others' least P value.",
    "expected": "Its mean, after centring, on alignments simulated from the fitted model.",
    "sd": "Its standard deviation on those alignments.",
    "uncentred_p_value": "The classical bootstrap's P value, which is conservative.",
    "rejection_rate": "The share of datasets with a P value of 0.05 or less.",
    "uncentred_rate": "The same share by uncentred_p_value.",
    "uncentred_mcse": "The standard error of uncentred_rate.",
    "df": "Degrees of freedom.",
    "p_value": "The test's P value.",
    "rejected": "Whether the null model was rejected.",
    "parameter": "An estimated parameter: a column of model_fits, weight, or one that is averaged.",
    "truth": "The generating value; NULL for an infinite shape.",
    "estimate": "The fitted or model-averaged value; NULL for an infinite shape.",
    "error": "The estimate less the truth.",
    "importance": "The summed weight of the models that have the parameter.",
    "infinite_weight": "The part of a shape's importance left out of estimate for being infinite.",
    "outcome": f"The most serious that applies of {', '.join(OUTCOMES)}.",
    **{
        f"{name}_{own}": text.format(own=own, other=other)
        for own, other in ("ab", "ba")
        for name, text in {
            "model": "The choice of criterion_{own}.",
            "tree": "The ML tree of model_{own}, in Newick with support; NULL for equal models.",
            "tree_length": "The sum of the branch lengths of tree_{own}.",
            "loss": "The log-likelihood that model_{own} loses on the topology of tree_{other}.",
            "n_supported_only": "Splits supported in tree_{own} and not in tree_{other}.",
        }.items()
    },
    "support_method": "alrt (the SH-like aLRT) or ml-bootstrap.",
    "threshold": "The least support at which a split counts as supported.",
    "n_supported": "Splits supported in both trees.",
    "n_conflicts": "Supported splits, of either tree, that contradict one supported in the other.",
    "support_change": "Support under model_b less that under model_a, where it changes most.",
    "support_change_mcse": "The Monte Carlo standard error of support_change, which is paired.",
    "support_change_taxa": "That split's smaller side, as a JSON array.",
    "differing_splits": "The splits that one tree alone supports, as a JSON array of objects.",
    "reason": "Why the task failed.",
    "heuristic": "The heuristic's name.",
    "exhaustive_analysis": "The analysis with the same settings and no heuristic.",
    "heuristic_model": "The heuristic's choice.",
    "exhaustive_model": "The exhaustive search's choice.",
    "same_model": "Whether the two choices are the same.",
    "loss_per_taxon_per_site": "The heuristic's score less the exhaustive one, over taxa x sites.",
    "heuristic_fits": "Models that the heuristic fitted.",
    "exhaustive_fits": "Models that the exhaustive search fitted.",
    "heuristic_cpu_seconds": "CPU time of the heuristic.",
    "exhaustive_cpu_seconds": "CPU time of the exhaustive search.",
    "n": "The denominator of the rate or mean: datasets, or scored clades in a support summary.",
    "mcse": "The Monte Carlo standard error of the row's rate, difference, bias, support or P.",
    "n_undefined": "Datasets left out of n because a criterion made no choice, or a fit no value.",
    "n_failed": "Datasets left out of n because their task failed.",
    "n_unconverged": "Datasets whose result rests on an unconverged fit; they are in n.",
    "accuracy": "The share of choices that are the true model; NULL without one.",
    "distinct_models": "Different models chosen (precision); comparable only at equal n.",
    "agreement": "The share of datasets on which the two criteria choose the same model.",
    "dissimilarity": "1 - agreement, with the same standard error.",
    "n_only_a": "Datasets on which only criterion_a is correct.",
    "n_only_b": "Datasets on which only criterion_b is correct.",
    "difference": "The accuracy of criterion_a less that of criterion_b, on the same datasets.",
    "n_models": "Different models that the criteria name on one dataset.",
    "n_criteria": "Criteria that made a choice.",
    "all_defined": "Whether every criterion made a choice.",
    "n_datasets": "Datasets on which the criteria name n_models models, or behind n clades.",
    "n_partial": "Datasets in n on which only some of the criteria made a choice.",
    "share": "The row's count over n.",
    **{
        f"share_{name}": f"The share of choices that are {text}."
        for name, text in _VERDICTS.items()
    },
    **{f"mcse_{name}": f"The standard error of share_{name}." for name in _VERDICTS},
    "n_selected": "Choices in this category.",
    "n_correct": "Correct choices in all categories, or a run's correct clades.",
    "n_recovered": "Correct choices in this category.",
    "recovered_share": "n_recovered over n_correct.",
    "recovered_mcse": "The standard error of recovered_share.",
    "method": "mcmc, jackknife, bootstrap, ml-bootstrap, or the name of a user's method.",
    "taxa": "The names on the split's smaller side, as a JSON array in the alignment's order.",
    "clade_size": "The number of names in taxa.",
    "support": "The share of the sampled trees or replicates that have the split, from 0 to 1.",
    "reference": "What clades are judged by: 'true tree' or 'reference tree'; NULL if nothing.",
    "n_samples": "Replicates, or trees kept from the posterior.",
    "asdsf": "The average standard deviation of split frequencies between independent chains.",
    "min_ess": "The lowest effective sample size of any parameter.",
    "max_rhat": "The highest R-hat of any parameter.",
    "max_split_error": "The largest Monte Carlo standard error of any split's support.",
    "n_steps": "Steps of the MCMC.",
    "n_reference_splits": "Splits that would count as correct.",
    "n_clades": "Splits with a support of 0.01 or more.",
    "n_scored": "Clades that the reference calls correct or wrong.",
    "n_unscored": "Clades left out of n because the reference is silent on them.",
    "consensus": "The majority-rule tree, in Newick with support values.",
    "best_tree": "The ML tree, or the strict consensus of the shortest trees, in Newick.",
    "parsimony_length": "Steps in the shortest trees, over all sites.",
    "consistency_index": "The fewest steps that any tree could need, over parsimony_length.",
    "retention_index": "The share of the possible extra steps that the shortest trees avoid.",
    "n_shortest_trees": "Equally short trees found.",
    "bin_low": "The least support in the bin.",
    "bin_high": "The support at which the next bin starts; the last bin includes 1.",
    "mean_support": "The mean support of the bin's clades.",
    "fraction_correct": "The share of the bin's clades that are correct; mcse is clustered.",
    "brier": "The mean of (support - correct) squared over the scored clades; lower is better.",
    "full_brier": "The summed squared error per reference split, with 1 for each that is missed.",
    **{f"n_{x}": f"Scored clades with a support of {x}% or more." for x in THRESHOLDS},
    **{f"wrong_{x}": f"The share of the n_{x} clades that are wrong." for x in THRESHOLDS},
    **{
        f"{name}_mcse": f"The standard error of {name}, clustered by dataset."
        for name in ("brier", "full_brier", *(f"wrong_{x}" for x in THRESHOLDS))
    },
    "planned": "Tasks that the study asks for, or that have run if those are more.",
    "done": "Tasks scored under the present criteria.",
    "failed": "Tasks whose last attempt failed.",
    "pending": "Tasks still to run, or to be scored under new criteria.",
}
"""The meaning of each column, which is the same in every view that has it."""
