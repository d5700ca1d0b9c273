"""What a report says of follow-up, censoring and competing events."""

from collections.abc import Iterator

from hemobench.config.outcome import Outcome
from hemobench.data.answers import Answers
from hemobench.reporting.references import GRAF, HARRELL, VAN_GELOVEN
from hemobench.wording import counted, joined


def get_estimator_name(answers: Answers) -> str:
    """Return the name of the estimator of the observed risk."""
    name = "Aalen-Johansen" if answers.outcome.has_competing_events else "Kaplan-Meier"
    return f"weighted {name}" if has_dependent_censoring(answers) else name


def has_dependent_censoring(answers: Answers) -> bool:
    follow_ups = (target.follow_up for target in answers.to_each_question)
    return any(follow_up.has_dependent_censoring for follow_up in follow_ups if follow_up)


def format_event_counts(by_patient: Answers, by_row: Answers) -> str:
    """Return a clause that counts events, competing events and censoring by the last horizon."""
    patients, rows = by_patient.to_each_question[-1], by_row.to_each_question[-1]
    events = f"{patients.y.sum():,} had the event {patients.question.name}"
    risk = f"{get_estimator_name(by_row)} risk {rows.prevalence:.0%}"
    competing_count, censored_count = rows.competes_by_horizon.sum(), (~rows.known).sum()
    if len(rows.y) == len(patients.y):
        clauses = [f"{events} ({risk})", f"{censored_count:,} were censored before then"]
        competing = f"{competing_count:,} had a competing event"
    else:
        clauses = [
            f"{events}; it was in {counted(rows.y.sum(), 'row')} ({risk})",
            f"{counted(censored_count, 'row', 'was', 'were')} censored before then",
        ]
        competing = f"{counted(competing_count, 'row')} had a competing event"
    if rows.outcome.has_competing_events:
        clauses.insert(1, competing)
    return joined(clauses)


def format_median_follow_up(answers: Answers) -> Iterator[str]:
    """Yield a sentence for a time-to-event outcome. Two digits show no patient's own time."""
    if not answers.follow_up:
        return
    median = answers.follow_up.estimate_median_follow_up()
    if median is None:
        yield "Too few patients were censored to give a median follow-up by reverse Kaplan-Meier."
    else:
        duration = answers.outcome.duration(float(f"{median:.2g}"))
        yield f"The median follow-up was {duration}, by reverse Kaplan-Meier."


def get_methods_text(answers: Answers) -> Iterator[str]:
    yield (
        "Discrimination was measured by the time-dependent area under the ROC curve (AUC) at the "
        f"horizon, and by Harrell's concordance up to it {HARRELL.in_brackets}."
    )
    if answers.outcome.has_competing_events:
        yield (
            f"The competing event was {answers.outcome.format_competing_events()}. Risks are "
            "cumulative incidences, so a patient with a competing event before the horizon counted "
            f"as having no event, and not as censored {VAN_GELOVEN.in_brackets}."
        )
    source = "a penalised Cox model of censoring on the predictors"
    if not has_dependent_censoring(answers):
        source = f"Kaplan-Meier's estimator, since {source} found no dependence"
    yield (
        "Every measure but the concordance used inverse probability of censoring weights "
        f"{GRAF.in_brackets}, from {source}."
    )
    yield "The observed risk over time was drawn for each third of the patients, by predicted risk."


def get_limitations(outcome: Outcome) -> Iterator[str]:
    if outcome.horizon:
        yield "Censoring is assumed to be unrelated to the risk, given the predictors."
    if outcome.has_competing_events:
        yield "The risks depend on the rate of the competing event, which may differ elsewhere."
