"""The words that tables, figures and prose share."""

from collections.abc import Iterable

from hemobench.config.component import step_kind
from hemobench.config.leaks import Leak
from hemobench.config.protocol import EXTERNAL, HONEST, PUBLISHED_NAMES, STANDARD_NAMES, Scheme
from hemobench.data.enough import FEWEST
from hemobench.evaluation.performance import Performance
from hemobench.evaluation.weighted import has_infinite_log_odds
from hemobench.registry import STEPS
from hemobench.reporting.core.sentences import FEW_EVENTS
from hemobench.reporting.display import category_names
from hemobench.reporting.study import FinishedStudy
from hemobench.wording import capitalised, counted, joined

LEAKY_WINDOW = "Leaky: the window is the whole stay."
THE_PAPER = "the paper"


def in_text(study: FinishedStudy, method: str = "") -> str:
    """A method as a sentence has it. A name of the user's own is quoted."""
    method = method or study.headline
    family = study.config.methods[method]
    return (
        f"‘{method}’" if study.config.is_declared(family) else study.families[family].called(method)
    )


def method_name(study: FinishedStudy, method: str = "") -> str:
    """A method as a table or a legend has it."""
    method = method or study.headline
    if study.config.is_declared(study.config.methods[method]):
        return method
    return as_label(in_text(study, method))


def predictor_names(study: FinishedStudy, columns: Iterable[str]) -> list[str]:
    names = category_names(study.cohort.dictionary.levels)
    return [names.get(each, each) for each in columns]


def as_label(name: str) -> str:
    return capitalised(name.removeprefix("the "))


def protocol_label(study: FinishedStudy, protocol: str) -> str:
    """A protocol as the files for programs have it."""
    is_leaky = study.config.all_protocols[protocol].leaky or study.config.cohort.is_leaky
    return f"{protocol} (leaky)" if is_leaky else protocol


def honest_name(study: FinishedStudy) -> str:
    """Holding patients out does not undo a leak in the window."""
    return "held-out" if study.config.cohort.is_leaky else "leak-free"


def protocol_name(study: FinishedStudy, protocol: str = HONEST) -> str:
    """And as a reader meets it."""
    how, window_leaks = study.config.all_protocols[protocol], study.config.cohort.is_leaky
    if protocol in STANDARD_NAMES:
        name = "shuffled outcomes, " * how.shuffle
        name += "as published" if protocol in PUBLISHED_NAMES else honest_name(study)
    elif how.split_after in STEPS and protocol == f"after_{how.split_after}":
        name = f"split after {step_name(how.split_after)}"
    else:
        name = protocol.replace("_", " ")
    return capitalised(name) + " (leaky)" * (how.leaky or window_leaks)


def names_for_readers(study: FinishedStudy) -> dict[str, str]:
    protocols = {name: protocol_name(study, name) for name in study.config.all_protocols}
    labelled = {protocol_label(study, name): shown for name, shown in protocols.items()}
    methods = {name: method_name(study, name) for name in study.config.methods}
    others = {name: capitalised(name) for name in (THE_PAPER, commoner_outcome(study))}
    return others | protocols | labelled | methods


def step_name(step: str) -> str:
    return (step in STEPS and step_kind(step).title) or f"‘{step}’"


def leaks_in_words(leaks: list[Leak]) -> str:
    steps = joined(step_name(leak.step) for leak in leaks if leak.step)
    early = [f"{steps} before the split"] if steps else []
    return ", and ".join(early + [leak.words for leak in leaks if not leak.step])


def commoner_outcome(study: FinishedStudy) -> str:
    return f"calling everyone {'positive' if study.prevalence > 0.5 else 'negative'}"


def scheme_name(scheme: str) -> str:
    """
    >>> scheme_name("5-fold"), scheme_name("80-20-unstratified")
    ('5-fold cross-validation', '80:20 splits')
    """
    how = Scheme.named(scheme)
    if how.test_share:
        return f"{100 - 100 * how.test_share:.0f}:{100 * how.test_share:.0f} splits"
    return f"{how.folds}-fold cross-validation" if how.folds else "external validation"


def how_tested(study: FinishedStudy, scheme: str) -> str:
    if scheme == EXTERNAL:
        return "in external patients"
    who = "rows" if study.cohort.patients_in_doubt else "patients"
    return f"in held-out {who} ({scheme_name(scheme)})"


def external_caveat(study: FinishedStudy) -> str:
    """Who the scheme 'external' scores, and whether they are too few."""
    if study.config.draw:
        return "Each draw's model is scored on the patients left out, weighted to its mix."
    outcomes = study.cohort.y[study.cohort.unseen]
    events = int(outcomes.sum())
    few = f" With under {FEW_EVENTS} events, this is imprecise." if events < FEW_EVENTS else ""
    return (
        f"The external set has {counted(len(outcomes), 'row')}, {events:,} of them positive.{few}"
    )


def name_on(scheme: str, name: str) -> str:
    """The name of a table or a figure that is made for the external patients too."""
    return f"{name}_external" if scheme == EXTERNAL else name


def tested_on(study: FinishedStudy, scheme: str) -> str:
    """The end of a caption's sentence."""
    caveat = f" {external_caveat(study)}" if scheme == EXTERNAL else ""
    return f"{how_tested(study, scheme)}.{caveat}"


def describe_complete_cases(study: FinishedStudy, scheme: str) -> str:
    """Return a sentence, after a space, for each formula with results that omit some patients."""
    exclusions = "".join(
        f" {in_text(study, method)} was evaluated only in the {counted(count, 'patient')} who had "
        "all its inputs and a defined value."
        if study.ran(HONEST, scheme, method)
        else f" {in_text(study, method)} was not evaluated: {counted(count, 'patient')} had all "
        f"its inputs and a defined value, and {FEWEST} of each outcome are needed."
        for method, count in study.count_complete_cases(scheme).items()
    )
    return exclusions + "".join(
        describe_extreme_risks(in_text(study, method), study.performance(method, scheme=scheme))
        for method in study.methods(scheme)
    )


def describe_extreme_risks(name: str, performance: Performance) -> str:
    """Return a sentence, after a space, if a published risk is exactly 0 or 1 in any patient."""
    rows = performance.rows
    patient_count = rows["patient"][has_infinite_log_odds(rows["score"].to_numpy())].nunique()
    if not (performance.design.is_published_risk and patient_count):
        return ""
    return (
        f" {name} gave a risk of exactly 0 or 1 to {counted(patient_count, 'patient')}. Those "
        "risks have infinite log odds, so its calibration slope and intercept omit them."
    )


def full_caption(study: FinishedStudy, name: str, caption: str) -> str:
    """A caption with what the reader must know first."""
    label = study.paper and study.paper.labels.get(name)
    after = f" This answers the paper's {label}." if label else ""
    leaky = f"{LEAKY_WINDOW} " * study.config.cohort.is_leaky
    return "Simulated data. " * study.simulated + leaky + capitalised(caption) + after
