"""The type of each column of the views, which SQLite does not know."""

from phylosweep_store.columns import DESCRIPTIONS

_TEXT = """study condition analysis kind factors factor level dataset true_model alphabet
    generating_model true_tree source seed checksum topology skipped model model_string family flags
    component component_model true_block scope fitted_model tree criterion criterion_a criterion_b
    status selected_model verdict rate_category note hypothesis null_model alternative_model
    parameter reason heuristic exhaustive_analysis heuristic_model exhaustive_model method taxa
    reference consensus best_tree statistic outcome model_a model_b tree_a tree_b support_method
    support_change_taxa differing_splits"""
_WHOLE = """position replicate step df n rf_distance topology_recovered distinct_models
    heuristic_fits exhaustive_fits clade_size parsimony_length planned done failed pending"""
_TRUTH = "converged correct rejected same_model all_defined"


def _type(name: str) -> type:
    if name in _TEXT.split():
        return str
    if name in _WHOLE.split() or name.startswith("n_") or name.endswith("_id"):
        return int
    return bool if name in _TRUTH.split() or name.endswith("in_95_set") else float


COLUMN_TYPES = {name: _type(name) for name in DESCRIPTIONS}
