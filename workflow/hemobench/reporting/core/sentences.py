"""The main results, in words."""

import re
from collections.abc import Iterator
from itertools import compress

import numpy as np

from hemobench.config.outcome import Kind, Outcome
from hemobench.data.cells import unit_key
from hemobench.data.demographics import age_and_sex, female_level
from hemobench.data.privacy import FEWEST_PATIENTS
from hemobench.data.words import POSITIVE, YES
from hemobench.evaluation.metrics import (
    AUC,
    CALIBRATION_SLOPE,
    CONCORDANCE,
    OBSERVED_OVER_EXPECTED,
    SENSITIVITY,
    SPECIFICITY,
    net_benefit_at,
)
from hemobench.evaluation.performance import Performance
from hemobench.reporting.core.characteristics import FEWEST_FOR_QUARTILES
from hemobench.reporting.core.subject import Setting, Subject, labelled
from hemobench.reporting.core.time_to_event import format_event_counts, format_median_follow_up
from hemobench.reporting.display import digits_for, in_words
from hemobench.reporting.document import Section, Shelf, cite
from hemobench.wording import capitalised, counted, joined

NEAR_ONE = (0.8, 1.25)
"""An interval within these shows good calibration. A wider one only fails to show a fault."""
WITHIN_DOUBLE = (0.5, 2)
"""And a slope's interval that is wider than this says next to nothing."""
_AGE_IN_YEARS = re.compile(r"(?i)(patient.?)?age([ _,(]+(in )?(years|yrs?|y)\)?)?")
FEW_EVENTS = 100
MOST_IN_FULL = 2
PLAIN_YES = YES | POSITIVE


def patients(subject: Subject) -> str:
    answers = subject.by_patient.answers
    who = counted(len(answers.value), "patient")
    if subject.has_repeated_patients:
        who = f"{counted(len(subject.X), 'row')} from {who}"
    if levels := answers.outcome.levels:
        sizes = (
            f"{name} ({counted((answers.value == at).sum(), 'patient')})"
            for at, name in enumerate(map(answers.outcome.level_in_words, levels))
        )
        return f"{who}: {joined(sizes)}"
    if not answers.follow_up:
        by_row = subject.answers
        rows = f"; it was in {by_row.y.sum():,} ({by_row.prevalence:.0%}) of the rows"
        had = f"{answers.y.sum():,} ({answers.prevalence:.0%}) had the outcome"
        return f"{who}, of whom {had}{rows * subject.has_repeated_patients}"
    return f"{who}, of whom {format_event_counts(answers, subject.answers)}"


def who_they_were(subject: Subject) -> list[str]:
    """Their age and sex, where a header and its values leave no doubt."""
    X, lines = subject.by_patient.X, subject.dictionary.columns
    known, parts = age_and_sex({name: lines[name] for name in X}), []
    age, sex = known.get("age", ""), known.get("sex", "")
    if _AGE_IN_YEARS.fullmatch(age) and lines[age].type == "number":
        is_in_years = unit_key(lines[age].unit or "years") == "years"
        if is_in_years and X[age].count() >= FEWEST_FOR_QUARTILES:
            low, median, high = (
                f"{each:.2g}" if each < 10 else f"{each:.0f}"
                for each in X[age].quantile([0.25, 0.5, 0.75])
            )
            parts.append(f"the median age was {median} (quartiles {low} to {high})")
    if sex and (female := female_level(lines[sex])):
        are_female = X[sex].dropna() == female
        if min(are_female.sum(), (~are_female).sum()) >= FEWEST_PATIENTS:
            parts.append(f"{are_female.mean():.0%} were female")
    return [f"Overall, {', and '.join(parts)}."] if parts else []


def discrimination(subject: Subject) -> list[str]:
    def of(setting: Setting) -> Iterator[str]:
        performance = setting.model.performance
        whose = "AUC" if setting.label else f"{setting.model.in_text} had an AUC of"
        text = f"{whose} {in_words(performance[AUC], f'.{digits_for(performance[AUC].mean)}f')}"
        if CONCORDANCE.key in performance.estimates:
            text += f", and a concordance of {in_words(performance[CONCORDANCE])}"
        yield f"{text}." if setting.label else f"{text}, {subject.tested_by}."

    lead = f"{capitalised(subject.model.in_text)} was tested {subject.tested_by}."
    return [lead] * (len(subject.settings) > 1) + subject.in_each_setting(of)


def agreement(subject: Subject) -> Iterator[str]:
    what = "grade" if subject.answers.outcome.kind == Kind.GRADES else "class"
    outcome = subject.answers.outcome
    for where, found in subject.agreements.items():
        never_right = np.diag(found.confusion).round() == 0
        missed = joined(map(outcome.level_in_words, compress(outcome.levels, never_right)), "or")
        (_, right), (metric, kappa) = found.by_metric.items()
        commonest = found.confusion.sum(axis=1).max() / found.confusion.sum()
        yield labelled(
            where,
            f"the most likely {what} was right in {in_words(right, '.0%')}, against "
            f"{commonest:.0%} for always choosing the commonest. The {metric.name} was "
            f"{in_words(kappa)}, where 0 is chance and 1 is perfect."
            + f" No patient whose true {what} was {missed} was given it."
            * bool(missed),
        )


def _verdict_on_risks(performance: Performance) -> str:
    ratio, slope = performance[OBSERVED_OVER_EXPECTED], performance[CALIBRATION_SLOPE]
    signs = {
        "too low on average": ratio.ci_low > 1,
        "too high on average": ratio.ci_high < 1,
        "too extreme": 0 <= slope.ci_high < 1,
        "in the wrong order": slope.ci_high < 0,
        "too timid": slope.ci_low > 1,
    }
    if faults := joined(fault for fault, is_shown in signs.items() if is_shown):
        return f"the risks were {faults}"
    if all(NEAR_ONE[0] <= each.ci_low <= each.ci_high <= NEAR_ONE[1] for each in (ratio, slope)):
        return "the risks were well calibrated"
    if WITHIN_DOUBLE[0] <= slope.ci_low and slope.ci_high <= WITHIN_DOUBLE[1]:
        return "the risks showed no clear fault, though one is not ruled out"
    return "there are too few patients to tell whether the risks are calibrated"


def calibration(subject: Subject) -> list[str]:
    def of(setting: Setting) -> Iterator[str]:
        performance = setting.model.performance
        ratio, slope = performance[OBSERVED_OVER_EXPECTED], performance[CALIBRATION_SLOPE]
        yield (
            f"{_verdict_on_risks(performance)}. The slope was {in_words(slope)}, and observed over "
            f"expected events {in_words(ratio)}."
        )

    if not subject.model.gives_risk:
        return [f"{capitalised(subject.model.in_text)} gives no risk, so it has no calibration."]
    return subject.in_each_setting(of)


def calibration_in_brief(subject: Subject) -> list[str]:
    """For a summary, which has no room for many questions' numbers."""
    if len(subject.settings) <= MOST_IN_FULL or not subject.model.gives_risk:
        return calibration(subject)
    return by_verdict(
        {each.label: _verdict_on_risks(each.model.performance) for each in subject.settings}
    )


def by_verdict(verdicts: dict[str, str]) -> list[str]:
    """
    >>> by_verdict({"mild": "it won", "severe": "it lost", "fatal": "it won"})
    ['Mild; fatal: it won.', 'Severe: it lost.']
    """
    labels: dict[str, list[str]] = {}
    for name, verdict in verdicts.items():
        labels.setdefault(verdict, []).append(name)
    return [labelled("; ".join(names), f"{verdict}.") for verdict, names in labels.items()]


def net_benefit(setting: Setting) -> Iterator[str]:
    performance, parts = setting.model.performance, []
    for threshold in sorted(performance.design.thresholds) if setting.model.gives_risk else ():
        metric = net_benefit_at(threshold)
        unaided = metric.chance(performance.mix)
        rival = f"{unaided:.3f} for acting on everyone" if unaided else "0 for acting on no one"
        parts.append(
            f"{performance[metric].mean:z.3f} at a risk of {100 * threshold:.3g}%, against {rival}"
        )
    if parts:
        yield f"the net benefit was {'; '.join(parts)}."


def count_rate_digits(rates: np.ndarray) -> int:
    """Return the decimals, at least 2, at which no rate rounds to 0 or 1 unless it is that.

    >>> count_rate_digits(np.array([0, 0.5, 1])), count_rate_digits(np.array([249 / 250]))
    (2, 3)
    """
    distances, digits = np.minimum(rates, 1 - rates), 2
    while ((distances > 0) & (distances <= 0.5 * 10.0**-digits + 1e-12)).any():
        digits += 1
    return digits


def calls(setting: Setting) -> Iterator[str]:
    model = setting.model
    rates = [model.performance[metric] for metric in (SENSITIVITY, SPECIFICITY)]
    decimals = count_rate_digits(np.array([rate.mean for rate in rates])) - 2
    found, cleared = (in_words(rate, f".{decimals}%") for rate in rates)
    at = (
        setting.threshold.lower()
        or f"a risk of {100 * model.performance.design.thresholds[0]:.3g}%"
    )
    yield f"at {at}, the sensitivity was {found} and the specificity {cleared}."


def paragraph(lines: list[str], *anchors: str) -> str:
    """The citation goes before the last full stop."""
    text = " ".join(lines)
    return f"{text.removesuffix('.')}{cite(*anchors)}." if text else ""


def result_sections(
    subject: Subject, shelf: Shelf, rivals: list[str], in_full: bool = True
) -> Iterator[Section]:
    """Unless ``in_full``, only the first three items are taken from the shelf."""
    start, count = next(line for line in reversed(subject.flow) if "in the source" in line[0])
    text = (
        f"Of the {count:,} {start.lower()}{cite('figure-flow')}, we analysed "
        f"{patients(subject)}{cite('table-table_1')}."
    )
    text = " ".join([text, *format_median_follow_up(subject.answers)])
    yield Section("patients", "Patients", [text, *shelf.take("figure-flow", "table-table_1")])

    gives_risk = subject.model.gives_risk
    curves = ["figure-kaplan_meier", *["figure-discrimination"] * (not gives_risk)]
    yield Section(
        "discrimination",
        "Discrimination",
        [
            paragraph(discrimination(subject), "table-results", *curves),
            paragraph(rivals, "table-added_value"),
            paragraph(list(agreement(subject)), "table-confusion"),
            *shelf.take("table-results", *["table-confusion", *curves] * in_full),
        ],
    )
    if gives_risk:
        text = paragraph(calibration(subject), "figure-calibration")
        figures = shelf.take(*["figure-calibration"] * in_full)
        yield Section("calibration", "Calibration", [text, *figures])
    yield Section(
        "use",
        "Use in decisions",
        [
            paragraph(subject.in_each_setting(net_benefit), "figure-decision"),
            paragraph(subject.in_each_setting(calls), "table-thresholds"),
            *shelf.take(*["figure-decision", "table-thresholds"] * in_full),
        ],
    )


def title_of(outcome: Outcome) -> str:
    """
    >>> title_of(Outcome(outcome="Died", positive="yes")), title_of(Outcome(outcome="Hb", cutoff=9))
    ('Died', 'Hb of 9 or more')
    """
    if limit := outcome.cutoff_limit:
        preposition = "of " if limit.sign.endswith("=") else ""
        return f"{outcome.outcome} {preposition}{limit.format_phrase()}"
    is_plain = outcome.has_levels or {text.casefold() for text in outcome.positive} <= PLAIN_YES
    name = outcome.outcome if is_plain else f"{outcome.outcome} ({' or '.join(outcome.positive)})"
    if not outcome.horizon:
        return name
    return f"{name} by {joined(map(outcome.duration, outcome.horizon))}"
