"""Checking that a study's settings agree, and filling in those that follow from others."""

from math import prod
from typing import Any

from hemobench.config.base import require
from hemobench.config.paper import Paper
from hemobench.config.protocol import (
    AS_PUBLISHED,
    EVERY_STEP,
    EXTERNAL,
    HONEST,
    STANDARD_NAMES,
    Protocol,
)
from hemobench.registry import STEPS
lazy from hemobench.config.study import Study

MOST_READINGS = 100


def settle(study: Study) -> None:
    if (count := prod(map(len, study.vary.values()))) > MOST_READINGS:
        raise ValueError(f"'vary' has {count} combinations. The limit is {MOST_READINGS}.")
    for family in study.families_as_varied:
        family.check_without(study.cohort.late_columns)
    _check_outcome(study)
    _settle_protocols(study)
    _settle_schemes(study)
    study.headline = study.headline or next(iter(study.all_families.values())).main_method()
    compared = [name for pair in study.comparisons for name in pair.methods + pair.against]
    for method in (study.headline, *study.save, *compared):
        require(method, study.methods, "a method of this study")
    if study.audited and isinstance(study.paper, Paper):
        study.audited.check_claims(list(study.methods))
    if study.vary and not any(each.protocol.change for each in study.derived.values()):
        raise ValueError("'vary' changes no method of this study.")
    if not study.runs(study.headline_family, HONEST, study.main_scheme):
        raise ValueError(f"the headline method must run under {HONEST} on {study.main_scheme}.")


def _check_outcome(study: Study) -> None:
    outcome = study.cohort
    for reading in study.as_varied:
        reading.check_outcome(outcome)
    if study.draw and (outcome.has_levels or outcome.horizon):
        raise ValueError("'draw' needs a yes-or-no outcome.")
    if study.paper and len(outcome.questions) > 1:
        raise ValueError("a paper's claims are judged on one yes-or-no question at a time.")


def _settle_protocols(study: Study) -> None:
    if study.audits_pipelines and "protocols" not in study.model_fields_set:
        study.protocols = {name: Protocol() for name in STANDARD_NAMES}
    leaks = _declared_leaks(study)
    if AS_PUBLISHED in study.protocols:
        leaks = study.protocols[AS_PUBLISHED].settled(AS_PUBLISHED, leaks).leaks
    study.protocols = {name: each.settled(name, leaks) for name, each in study.protocols.items()}
    if HONEST not in study.protocols:
        raise ValueError(f"'protocols' must list {HONEST}, which gives the headline figures.")
    for name, protocol in study.protocols.items():
        if protocol.split_after is not None:
            require(protocol.split_after, [*_step_names(study), EVERY_STEP], "a step")
        if protocol.after_outcome and not study.cohort.after_outcome:
            raise ValueError(f"'{name}' needs columns under the cohort's 'after_outcome'.")
        if protocol.tune_before_split and not _declared_leaks(study)["tune_before_split"]:
            raise ValueError(f"'{name}' tunes before the split, but no pipeline has a 'search'.")


def _step_names(study: Study) -> list[str]:
    steps = [name for each in study.families_as_varied for name in each.named_steps(study.steps)]
    return steps + list(STEPS if study.families.chosen() else ())


def _declared_leaks(study: Study) -> dict[str, Any]:
    """All that any reading makes possible. A family's own paper did keep patients apart."""
    return {
        "split_after": EVERY_STEP if _step_names(study) else None,
        "tune_before_split": any(each.searches() for each in study.families_as_varied),
        "after_outcome": bool(study.cohort.after_outcome),
        "ignore_patients": bool(study.pipelines and study.cohort.patient),
    }


def _settle_schemes(study: Study) -> None:
    if study.cohort.external and EXTERNAL not in study.schemes:
        study.schemes = [*study.schemes, EXTERNAL]
    schemes = {scheme for name in study.protocols for scheme in study.schemes_of(name)}
    if study.draw and study.cohort.external:
        raise ValueError("'draw' and the cohort's 'external' can't be used together.")
    if study.draw and any(protocol.patients for protocol in study.protocols.values()):
        raise ValueError("'draw' and a protocol's 'patients' can't be used together.")
    if EXTERNAL in schemes and not (study.draw or study.cohort.external):
        raise ValueError("the scheme 'external' needs 'external' under 'cohort', or 'draw'.")
    if any(not study.schemes_of(name) for name in study.protocols):
        raise ValueError("a protocol has no scheme to run.")
    if study.schemes_of(HONEST) == [EXTERNAL]:
        raise ValueError("'schemes' needs a scheme beside 'external', such as 5-fold.")
    for family in study.all_families.values():
        for name in family.protocols or ():
            require(name, study.protocols, "a protocol of this study")
        for name in family.schemes or ():
            require(name, schemes, "a scheme of this study")
