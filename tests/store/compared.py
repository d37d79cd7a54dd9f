"""Made-up records of `fit` and `compare` analyses."""

from dataclasses import replace
from types import SimpleNamespace

from phylosweep_store.records import (
    DETAILED_SCORES,
    ComponentRecord,
    FitDetails,
    FitRecord,
    ParameterValues,
    Score,
    SelectionRecord,
    TaskFailure,
)
from phylosweep_store.studies import register_study
from phylosweep_store.writes import write_tasks
from tests.store.generated import (
    MODELS,
    TREE,
    analysis,
    condition,
    parameters,
    result,
    seeded,
    study,
)

FAMILIES = {"P-UEL": "partition", "P-LEL": "partition", "M-UGP": "mixture", "M-LGP": "mixture"}
LABELS = ("aic:all", "aic:partition", "aic:mixture", "marginal_aic:all", "cv:partition")
CHAINED = ("aic", "bic")


def compare(key="compare", name="compare", n_tasks=8, families=FAMILIES):
    plan = analysis(key, name, n_tasks, {label: label for label in LABELS}, {"models": families})
    return replace(plan, kind="compare")


def chained(n_tasks=8):
    return replace(analysis("chained", "trees", n_tasks, {}), kind="fit")


def component(number, family, random):
    model = MODELS["HKY+G4" if number == 1 else "F81"]
    return ComponentRecord.of(
        model, parameters(model, random), TREE,
        name=f"part {3 - number}", weight=random.random(), rate=random.random(),
        n_short_edges=random.integers(5), fitted_model="F81", tree="(a,b,(c,d));",
        true_block=f"block {number}", truth=ParameterValues.of(parameters(model, random), TREE),
        true_weight=0.5 if family == "mixture" else None,
    )  # fmt: skip


def fit(model, family, random, criterion=None):
    deviance = random.normal(9000, 100)
    scores = {name: deviance + random.normal(40, 5) for name in ("aic", "aicc", "bic")}
    compared = {name: random.normal(9050, 5) for name in DETAILED_SCORES}
    compared |= {"rekl_mcse": 0.0, "true_deviance": deviance, "expected_true_deviance": 9000.0}
    if criterion or random.random() < 0.1:
        compared["rekl"] = None
    numbers = (1,) if family == "single" else (1, 2)
    details = FitDetails(
        model_string="GTR", family=family, criterion=criterion, **compared,
        rf_distance=2 * random.integers(2), branch_score=random.random(),
        components=tuple(component(number, family, random) for number in numbers),
    )  # fmt: skip
    return FitRecord(
        model=model, log_likelihood=-deviance / 2, n_parameters=30,
        converged=random.random() > 0.2, estimates=ParameterValues(tree_length=1.5), estimated=(),
        branch_lengths=random.random(random.integers(6), "f4").tobytes(),
        scores={name: Score(value) for name, value in scores.items()} | {"dt": Score()},
        tree="(a,c,(b,d));", fitted_model="GTR", n_short_edges=random.integers(9),
        flags="a class collapsed" if random.random() < 0.3 else None, details=details,
    )  # fmt: skip


def in_scope(fits, scope):
    return [each for each in fits if scope in ("all", each.details.family)]


def selection(label, fits, random):
    if label == "aic:all" or random.random() < 0.1:
        return SelectionRecord(criterion_key=label, note="not comparable")
    candidates = [each for each in in_scope(fits, label.split(":")[1]) if each.model != "M-LGP"]
    chosen = candidates[random.integers(len(candidates))]
    return SelectionRecord(
        criterion_key=label, selected_model=chosen.model, converged=chosen.converged
    )


def detailed(analysis_id, plan, replicate, data):
    """Conditions with the same `data` share their datasets."""
    plain = result(analysis_id, replace(plan, criteria={}), replicate, name=data)
    random = seeded(plain.fit_key)
    if plan.kind == "fit":
        fits = [fit(str(random.choice(["JC", "F81"])), "single", random, x) for x in CHAINED]
    else:
        fits = [fit(model, family, random) for model, family in plan.settings["models"].items()]
    return replace(
        plain,
        task=replace(plain.task, criteria_hash=plan.criteria_hash),
        fit_set=replace(plain.fit_set, fits=tuple(fits)),
        selections=tuple(selection(label, fits, random) for label in plan.criteria),
    )


def crossed():
    """Conditions that differ only in `moved` share their datasets."""
    conditions = [
        condition(compare(moved), chained(), edges=edges, moved=moved)
        for edges in ("short", "long")
        for moved in ("0", "5", "10")
    ]
    return study(*conditions, name="compared")


def run(store, plan, failing=(1,)):
    """Write a study, and return its tasks as plain objects for naive computations."""
    ids, tasks = register_study(store, plan).analysis_ids, []
    for where in plan.conditions:
        for planned in where.analyses:
            for replicate in range(1, planned.n_tasks + 1):
                data = where.factors.get("edges", "simulated")
                made = detailed(ids[where.label, planned.name], planned, replicate, data)
                tasks.append(
                    SimpleNamespace(
                        study=plan.name, condition=where.label, factors=where.factors,
                        analysis=planned.name, failed=replicate in failing, result=made,
                        fits=made.fit_set.fits,
                        chosen=dict(zip(planned.criteria, made.selections, strict=True)),
                    )
                )  # fmt: skip
    write_tasks(store, [TaskFailure(x.result.task, "odd") if x.failed else x.result for x in tasks])
    return tasks
