"""The parts of a methods section that a study and a validation share."""

from collections.abc import Iterator
from importlib.metadata import version

from hemobench import __version__
from hemobench.reporting.core import time_to_event
from hemobench.reporting.core.subject import Subject
from hemobench.reporting.references import DELONG, PEDREGOSA, VICKERS
from hemobench.wording import all_named, counted

FEATURES_NAMED = 30


def predictors(subject: Subject) -> Iterator[str]:
    names, dictionary = list(subject.X), subject.dictionary
    listed = f": {all_named(names)}" if len(names) <= FEATURES_NAMED else ""
    yield (
        f"There {'was' if len(names) == 1 else 'were'} {counted(len(names), 'predictor')}{listed}."
    )
    if how := dictionary.reshape:
        yield f"We took {how.in_words(dictionary.index)}."
        if (subject.answers.outcome.time or how.ends) and not how.is_whole_stay:
            ending = how.endings_in_words(subject.answers.outcome.time)
            yield (
                f"The prediction was made at the end of that window, and patients whose {ending} "
                "came before it were left out."
            )


def software() -> str:
    return (
        f"The analysis was made with hemobench {__version__} (MIT licence) and scikit-learn "
        f"{version('scikit-learn')} {PEDREGOSA.in_brackets}."
    )


def measures(subject: Subject) -> Iterator[str]:
    outcome = subject.answers.outcome
    if outcome.horizon:
        yield from time_to_event.get_methods_text(subject.answers)
    else:
        yield "Discrimination was measured by the area under the ROC curve (AUC)."
    if subject.model.gives_risk:
        yield (
            "Calibration was assessed by a curve from local linear regression, by the slope of a "
            "logistic regression of the outcome on the log odds of the risk, by observed over "
            "expected events (O/E), and by the Brier score. Decision curves gave the net benefit "
            f"of acting above each risk {VICKERS.in_brackets}."
        )
    yield (
        "At each threshold we calculated sensitivity, specificity, predictive values and "
        "likelihood ratios."
    )
    if subject.model.gives_risk and subject.has_default_thresholds:
        yield "The thresholds of risk were the outcome's share, and half and twice its odds."
    if subject.agreements:
        weights = ", with quadratic weights" * bool(outcome.grades)
        yield f"The most likely of the {outcome.kind} was judged by Cohen's kappa{weights}."
    yield (
        "The 95% confidence intervals (CI) come from each patient's influence on a measure, as in "
        f"the method of {DELONG.in_a_sentence}."
    )
