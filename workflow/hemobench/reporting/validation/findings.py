"""What only a validation finds, in plain words."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np
lazy from scipy import stats

from hemobench.data.privacy import FEWEST_PATIENTS
from hemobench.evaluation.metrics import AUC, BRIER, OBSERVED_OVER_EXPECTED, net_benefit_at
from hemobench.evaluation.validation import Validation
from hemobench.reporting.core.sentences import FEW_EVENTS, NEAR_ONE
from hemobench.reporting.core.time_to_event import get_limitations
from hemobench.reporting.display import category_names, in_words
from hemobench.reporting.questions import sentences
from hemobench.reporting.validation.tables import measured_in_training, shift_frame
from hemobench.wording import all_named, counted, joined

LARGE_SHIFT = 0.5
LARGE_RISE = 0.2
MORE_GAPS = 0.3
NOTABLE_SHARE = 0.05
FALSE_ALARMS = 0.05
"""The most validations in which patients like the model's own may be said to lie outside them."""
VISIBLE_BENEFIT = 0.005
UNCHECKED = (
    "The analysis can't rule out that some of these patients were in the model's training set. If "
    "any were, these figures are optimistic."
)


def said(make: Callable[[Validation], Iterable[str]], each: list[Validation]) -> list[str]:
    """For all the questions."""
    return list(sentences({one.patients.answers.question.name: make(one) for one in each}))


def limits(validation: Validation) -> Iterator[str]:
    """The gravest comes first."""
    patients = validation.patients
    yield from (note.text for note in patients.notes if note.warning)
    if validation.performance[AUC].ci_high < 0.5:
        yield "The model does worse than guessing. Is --positive the outcome whose risk it gives?"
    yield from _unfit_here(validation)
    yield from _more_often_missing(validation)
    yield from _outside_training(validation)
    once_each = patients.answers[patients.answers.one_row_of_each(patients.groups)]
    positive, negative = once_each.having(1).sum(), once_each.having(0).sum()
    if min(positive, negative) < FEW_EVENTS:
        yield (
            f"There are {positive:,} positive and {negative:,} negative patients. A validation "
            f"needs at least {FEW_EVENTS} of each, so these figures are imprecise, and the "
            "recalibration may not carry over to other patients."
        )
    yield UNCHECKED
    if patients.in_doubt:
        yield (
            "Some rows that count as different patients seem to be the same one, so the intervals "
            "may be too narrow. Name the patient's id with --patient."
        )
    for name, count in patients.unreadable.items():
        yield f"The model could not read {counted(count, 'cell')} of '{name}', taken as missing."
    yield from (note.text for note in patients.notes if not note.warning)
    yield from get_limitations(patients.answers.outcome)


def _unfit_here(validation: Validation) -> Iterator[str]:
    if not validation.gives_risk:
        return
    performance = validation.performance
    ratio = performance[OBSERVED_OVER_EXPECTED]
    if ratio.ci_low > 1 and ratio.mean > NEAR_ONE[1]:
        yield "The model's risks are too low in these patients, so it can't be used here as it is."
    if ratio.ci_high < 1 and ratio.mean < NEAR_ONE[0]:
        yield "The model's risks are too high in these patients, so it can't be used here as it is."
    harmful = [
        f"{100 * threshold:.3g}%"
        for threshold in sorted(performance.design.thresholds)
        if performance[metric := net_benefit_at(threshold)].mean
        < metric.chance(performance.mix) - VISIBLE_BENEFIT
    ]
    if harmful:
        yield (
            f"At a risk of {joined(harmful, 'or')}, the model gave less net benefit than acting on "
            "everyone or on no one."
        )


def _often_taken_as_missing(validation: Validation) -> dict[str, float]:
    before = validation.model.card.missing
    return {
        name: share
        for name, share in validation.patients.taken_as_missing.items()
        if share - before.get(name, 0) > NOTABLE_SHARE
    }


def _more_often_missing(validation: Validation) -> Iterator[str]:
    unused = _often_taken_as_missing(validation)
    X = validation.patients.X.loc[validation.patients.first_rows]
    for name, share in X.isna().mean().items():
        if name in unused:
            yield (
                f"In {unused[name]:.0%} of these patients, '{name}' has a value that the model "
                "takes as missing: a code for that, or a category that was too rare in training."
            )
        elif share - (before := validation.model.card.missing.get(name, 1)) > MORE_GAPS:
            yield (
                f"'{name}' is missing in {share:.0%} of these patients, against {before:.0%} in "
                "training. Is it there under another name?"
            )


def _outside_training(validation: Validation) -> Iterator[str]:
    card, patients = validation.model.card, validation.patients
    X = patients.X.filter(card.quantiles).groupby(patients.groups).first()
    for name, values in X.items():
        outside = card.quantiles[name].outside(values.dropna())
        if are_too_many(outside.sum(), len(outside), measured_in_training(card, name), X.shape[1]):
            yield (
                f"In {outside.mean():.0%} of those with a value, '{name}' lies outside all "
                "that the model was developed on, so their predictions have little to rest on."
            )


def are_too_many(outside: int, patients: int, in_training: float, predictors: int) -> bool:
    """Whether more patients lie outside a predictor's training range than chance explains.

    If all come from one population, the share of it that lies outside the range of n values is
    Beta(2, n - 1), whatever its distribution. The count among new patients is then beta-binomial.
    """
    if outside < FEWEST_PATIENTS or outside <= NOTABLE_SHARE * patients:
        return False
    chance = stats.betabinom.sf(outside - 1, patients, 2, max(in_training - 1, 1))
    return bool(chance < FALSE_ALARMS / predictors)


def outcomes(validation: Validation, here: str) -> str:
    """Only the reader can tell whether two outcomes mean the same."""
    card, text = validation.model.card, f"The outcome here is {here}."
    if not card.question or card.question.casefold() == here.casefold():
        return text
    requested = validation.patients.answers.outcome
    if card.outcome and card.outcome.horizon:  # The horizons are already checked to be equal.
        timing = card.outcome.model_dump(include={"time", "horizon", "time_unit"})
        requested = requested.model_copy(update=timing)
    is_same = card.outcome and card.outcome.in_words().casefold() == requested.in_words().casefold()
    doubt = "" if is_same else " If those differ, so will its calibration."
    return f"{text} The model was fitted for {card.question}.{doubt}"


def differences(validation: Validation) -> Iterator[str]:
    if not validation.wishes.has_model:
        yield "Only the risks were given, so these patients can't be compared with the model's own."
        return
    frame = shift_frame(validation).set_index("feature")
    shifts = frame["shift"].dropna()
    answers, before = validation.patients.answers, validation.model.card.prevalence
    against = f", against {np.ravel(before)[answers.asked]:.0%} in training" if before else ""
    by_row = "" if validation.patients.groups.is_unique else ", counting rows,"
    yield f"The risk of the outcome here{by_row} is {answers.prevalence:.0%}{against}."
    moved = all_named(shifts.index[shifts.astype(float).abs() > LARGE_SHIFT])
    if moved:
        yield f"The median of {moved} has moved by over half an SD."
    elif len(shifts):
        yield (
            f"Among the {counted(len(shifts), 'predictor')} whose median can be compared, none has "
            "moved by over half an SD."
        )
    levels, unused = validation.model.card.dictionary.levels, _often_taken_as_missing(validation)
    comparable = {name: each for name, each in levels.items() if name not in unused}
    for column, name in category_names(comparable).items():
        then, here = frame.reindex([column])[["training", "here"]].iloc[0]
        if here - then > LARGE_RISE:
            yield f"‘{name}’ is commoner here: {here:.0%}, against {then:.0%} in training."


def recalibration(validation: Validation) -> Iterator[str]:
    if not validation.can_be_recalibrated:
        yield "No recalibrated model is written, since the AUC here is no better than guessing."
        return
    whole = validation.recalibrated.pipeline[-1]
    fitted = getattr(whole, "lines", [whole])[validation.patients.answers.asked]
    given = "the original's" if validation.gives_risk else "the original's score"
    before = f", against {validation.performance[BRIER].mean:.3f} before" * validation.gives_risk
    yield (
        f"The recalibrated model's log odds are {fitted.intercept_:z.3f} + {fitted.slope_:.3f} × "
        f"{given}, and its threshold is {fitted.threshold_:.3g}. Cross-validated, its Brier score "
        f"is {in_words(validation.cross_validated[BRIER], '.3f')}{before}."
    )
    if validation.cross_validated[BRIER].mean >= validation.performance[BRIER].mean:
        yield "That is no better, so these patients give no reason to replace the original."
    yield "The original model is unchanged."
