"""A study, as the main tables and figures take it."""

from collections.abc import Iterator

import pandas as pd

from hemobench.config.protocol import EXTERNAL, HONEST
from hemobench.evaluation.metrics import AUC
from hemobench.reporting.colours import method_colour
from hemobench.reporting.core.subject import Setting, Subject, Tested
from hemobench.reporting.labels import how_tested, in_text, method_name
from hemobench.reporting.study import FinishedStudy
from hemobench.wording import counted, joined

MOST_METHODS, MOST_DRAWN = 10, 6


def subject_of(study: FinishedStudy) -> Subject:
    cohort = study.cohort
    schemes = [each for each in study.schemes_in_full if study.ran(HONEST, each, study.headline)]
    places = {each: _place(each) if schemes[1:] else "" for each in schemes}
    settings = [
        _setting(asked, scheme, ", ".join(filter(None, [name * (len(study.questions) > 1), place])))
        for scheme, place in places.items()
        for name, asked in study.questions.items()
    ]
    outside = cohort.groups[cohort.unseen].nunique()
    where = "Of these, held out" if cohort.in_main_file.all() else "From a second file,"
    return Subject(
        X=cohort.X[cohort.in_main_file],
        answers=cohort.answers[cohort.in_main_file],
        groups=cohort.groups[cohort.in_main_file],
        dictionary=cohort.dictionary,
        flow=cohort.flow,
        settings=settings,
        agreements={
            place: found
            for scheme, place in places.items()
            if (found := study.agreements(scheme).get(study.headline))
        },
        tested_by=how_tested(study, study.scheme)
        + " and in external patients" * (len(schemes) > 1)
        + _describe_primary_complete_cases(study),
        has_default_thresholds=not study.config.thresholds,
        external=f"{where} for external validation: {counted(outside, 'patient')}" * bool(outside),
    )


def _describe_primary_complete_cases(study: FinishedStudy) -> str:
    counts = (study.count_complete_cases(scheme) for scheme in study.schemes_in_full)
    if not any(study.headline in by_method for by_method in counts):
        return ""
    schemes = [each for each in study.schemes_in_full if study.ran(HONEST, each, study.headline)]
    patients = (
        counted(study.performance(scheme=each).patient_count, "patient") for each in schemes
    )
    return f", among the {joined(patients)} with all the inputs of {in_text(study)}"


def _place(scheme: str) -> str:
    return "external" if scheme == EXTERNAL else "internal"


def _setting(study: FinishedStudy, scheme: str, label: str) -> Setting:
    """The rivals stand beside the model, and then as many of the other methods as fit.

    The method with the highest AUC is always among them.
    """
    config, ran = study.config, study.methods(scheme)
    printed = [each.main_method() for each in study.families.values() if each.is_always_saved]
    drawn = [
        name for name in dict.fromkeys([study.headline, *printed, *config.compare]) if name in ran
    ]
    others = [*config.leading_methods.values(), *study.featured]
    shown = [name for name in dict.fromkeys([*drawn, *others]) if name in ran][:MOST_METHODS]
    comparable = study.list_methods_on_same_rows(scheme)
    lines = [name for name in (drawn if drawn[1:] else shown) if name in comparable][:MOST_DRAWN]
    shown = list(dict.fromkeys([*shown, *_find_highest_auc_methods(study, scheme)]))
    methods = [tested(study, name, scheme)._replace(is_drawn=name in lines) for name in shown]
    own = methods[0].rows["threshold"].mean()
    about = f" (about {100 * own:.2g}%)" * methods[0].gives_risk
    return Setting(label, methods, f"Its own threshold{about}")


def _find_highest_auc_methods(study: FinishedStudy, scheme: str) -> Iterator[str]:
    """Yield the best of all the methods, and the best of those on the primary method's rows."""
    for methods in (study.methods(scheme), study.list_methods_on_same_rows(scheme)):
        aucs = pd.Series({name: study.estimate(AUC, name, scheme=scheme).mean for name in methods})
        yield from aucs.nlargest(1).index


def tested(study: FinishedStudy, method: str, scheme: str) -> Tested:
    return Tested(
        method_name(study, method),
        in_text(study, method),
        method_colour(study, method),
        study.predictions(method, scheme=scheme),
        study.performance(method, scheme=scheme),
    )
