"""The record of a composite fit: its scores, its components and, if known, its errors."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from phylosweep.analyses.analysis import Workbench
from phylosweep.analyses.blocks import Blocks
from phylosweep.keys import random_stream
from phylosweep_core.accuracy.matching import match_components
from phylosweep_core.accuracy.rekl import Truth
from phylosweep_core.criteria import information
from phylosweep_core.criteria.marginal_aic import marginal_aic
from phylosweep_core.criteria.partition_bic import partition_bic
from phylosweep_core.fitting.cautions import has_collapsed, n_short_edges, on_bounds
from phylosweep_core.fitting.composite_fit import Component, CompositeFit
from phylosweep_core.simulation.gaps import gap_mask
from phylosweep_core.trees.newick import newick
from phylosweep_core.trees.splits import branch_score, rf_distance
from phylosweep_store.records import (
    BRANCH_LENGTH,
    ComponentRecord,
    FitDetails,
    FitRecord,
    ParameterValues,
    Score,
)


def fit_record(
    label: str,
    fit: CompositeFit,
    bench: Workbench,
    blocks: Blocks | None,
    details: Mapping[str, Any],
) -> FitRecord:
    """`blocks` are those of a partition model, and `details` any further fields of `FitDetails`."""
    dataset, n_sites = bench.dataset, bench.dataset.alignment.n_sites
    names = blocks.names if blocks else [f"class {at + 1}" for at in range(len(fit.components))]
    names = ["all"] if fit.model.family == "single" else names
    parts = [_component(fit, name, each) for name, each in zip(names, fit.components, strict=True)]
    found = FitDetails(
        model_string=fit.model.name,
        family=fit.model.family,
        partition_bic=partition_bic(fit),
        marginal_aic=marginal_aic(fit, dataset.patterns),
        components=tuple(parts),
        **details,
    )
    is_plain = fit.model.family == "single"
    return FitRecord(
        model=label,
        log_likelihood=fit.log_likelihood,
        n_parameters=fit.n_parameters,
        converged=fit.converged,
        estimates=parts[0].estimates
        if is_plain
        else ParameterValues(tree_length=fit.tree.branch_lengths.sum()),
        estimated=(),
        branch_lengths=fit.tree.branch_lengths.astype(BRANCH_LENGTH).tobytes(),
        scores={
            "aic": Score(information.aic([fit])[0]),
            "aicc": Score(information.aicc([fit], n_sites)[0]),
            "bic": Score(information.bic([fit], n_sites)[0]),
        },
        tree=newick(fit.tree),
        fitted_model=_fitted_model(fit, parts),
        n_short_edges=sum(each.n_short_edges for each in parts),
        flags=_flags(fit),
        details=_with_errors(found, fit, bench, blocks),
    )


def _component(fit: CompositeFit, name: str, part: Component) -> ComponentRecord:
    tree, n_sites = part.own_tree(), sum(each.n_sites for each in fit.components)
    return ComponentRecord.of(
        part.model,
        part.parameters,
        tree,
        name=name,
        weight=part.n_sites / n_sites,
        rate=tree.branch_lengths.sum() / part.restricted(fit.tree).branch_lengths.sum(),
        n_short_edges=n_short_edges(tree.branch_lengths, part.n_sites),
        fitted_model=part.model.with_values_for_iqtree(part.parameters),
        tree=newick(tree),
    )


def _fitted_model(fit: CompositeFit, parts: list[ComponentRecord]) -> str:
    """In IQ-TREE's notation: that of `-m`, or for blocks that of a NEXUS charpartition."""
    if fit.model.family == "single":
        return parts[0].fitted_model
    if fit.model.family == "partition":
        return ", ".join(f"{each.fitted_model}:{each.name}" for each in parts)
    weights = f"H{len(parts)}{{{','.join(f'{each.weight:.8g}' for each in parts)}}}"
    if not any(fit.model.own_parameters()):
        return f"{parts[0].fitted_model}+{weights}"
    first = fit.components[0]
    rate_terms = parts[0].fitted_model.removeprefix(_without_rates(first))
    classes = ",".join(_without_rates(each) for each in fit.components)
    return f"MIX{{{classes}}}{rate_terms}*{weights}"


def _without_rates(part: Component) -> str:
    return part.model.without_rate_variation.with_values_for_iqtree(part.parameters)


def _flags(fit: CompositeFit) -> str | None:
    flags = [
        flag
        for each in fit.components
        for flag in on_bounds(each.model, each.parameters, each.own_tree().branch_lengths)
    ]
    if fit.model.family == "mixture" and has_collapsed(fit.components):
        flags.append("collapsed_class")
    return ",".join(dict.fromkeys(flags)) or None


def _with_errors(
    details: FitDetails, fit: CompositeFit, bench: Workbench, blocks: Blocks | None
) -> FitDetails:
    dataset = bench.dataset
    if dataset.true_tree is None:
        return details
    details = replace(details, rf_distance=rf_distance(fit.tree, dataset.true_tree))
    if not dataset.true_blocks:  # Codons have a true tree, but no true process for single sites.
        return replace(details, branch_score=branch_score(fit.tree, dataset.true_tree))
    names, true_blocks = list(dataset.true_blocks), list(dataset.true_blocks.values())
    rng = random_stream("fresh sites", dataset.record.key)
    truth = bench.shared(Truth, lambda: Truth(true_blocks, dataset.patterns, rng))
    site_blocks = None if blocks is None else blocks.site_blocks
    matches, score = match_components(fit, true_blocks, truth.site_counts(site_blocks))
    parts = list(details.components)
    for at, match in enumerate(matches):
        if match is not None:
            block, is_class = true_blocks[match], fit.model.family == "mixture"
            parts[at] = replace(
                parts[at],
                true_block=names[match],
                truth=ParameterValues.of(block.parameters, block.tree),
                true_weight=block.n_sites / dataset.alignment.n_sites if is_class else None,
            )
    details = replace(details, branch_score=score, components=tuple(parts))
    if gap_mask(dataset.alignment).any():  # rEKL is that of complete data, and AIC would not be.
        return details
    # A model without blocks has the same divergence however other models' sites are divided.
    divergence = bench.shared((Truth, fit), lambda: truth.divergence(fit, site_blocks))
    return replace(
        details,
        rekl=divergence.rekl,
        rekl_mcse=divergence.mcse,
        true_deviance=divergence.true_deviance,
        expected_true_deviance=divergence.expected_true_deviance,
    )
