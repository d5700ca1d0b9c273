"""What limits a study's results, and what a reader should know of its data."""

from collections.abc import Iterator

from hemobench.config.protocol import EXTERNAL, HONEST
from hemobench.evaluation.metrics import AUC
from hemobench.evaluation.sample_size import largest_minimum, sample_size
from hemobench.reporting.core.sentences import FEW_EVENTS
from hemobench.reporting.core.time_to_event import get_limitations
from hemobench.reporting.labels import in_text
from hemobench.reporting.study import FinishedStudy, where
from hemobench.reporting.tables.cohort import rare_in_equation
from hemobench.stages.facts import Fact
from hemobench.wording import all_named, capitalised, counted


def limits(study: FinishedStudy) -> list[str]:
    """The gravest comes first."""
    return [*study.cohort.warnings, *_of_the_results(study), *_of_the_design(study)]


def _of_the_results(study: FinishedStudy) -> Iterator[str]:
    questions = study.questions.values()
    if not any(each.estimate(AUC).ci_low > 0.5 for each in questions):
        yield f"{capitalised(in_text(study))} can't be told from guessing in these patients."
    if study.paper and study.paper.setting and study.paper.caveat:
        yield f"The verdicts hold {study.paper.setting}. {study.paper.caveat}"


def _of_the_design(study: FinishedStudy) -> Iterator[str]:
    size, cohort = largest_minimum(study.cohort), study.cohort
    patients = study.config.draw.size if study.config.draw else size.patients
    is_fitted = not study.families[study.config.headline_family].is_fixed()
    if patients < size.minimum and is_fitted:
        yield (
            f"The model was developed on {patients:,} patients. Riley's criteria ask for at least "
            f"{size.minimum:,} with this many predictors, so expect it to change with the sample."
        )
    if not (study.config.cohort.external and study.ran(HONEST, EXTERNAL, study.headline)):
        yield (
            "There was no external validation. These results hold for patients from the same "
            "source, and may be worse at another hospital or a later time."
        )
    else:
        answers = cohort.answers[cohort.unseen].to_each_question
        who = cohort.groups[cohort.unseen]
        rarer = min(who[each.having(side)].nunique() for each in answers for side in (0, 1))
        if rarer < FEW_EVENTS:
            yield (
                f"The external validation had {counted(rarer, 'patient')} with the rarer outcome. "
                f"With under {FEW_EVENTS}, it is imprecise."
            )
    yield from get_limitations(cohort.outcome)
    yield from study.source.limits if study.source else ()
    if len(study.config.methods) > 1:
        yield (
            "The best of several methods is best partly by chance. The results of "
            f"{in_text(study)} are unbiased only if it was chosen before they were seen."
        )
    yield (
        "A predictor that became known only after the outcome would flatter the results, and no "
        "test of the table can rule that out."
    )


def data_notes(study: FinishedStudy) -> list[str]:
    left_out: dict[str, list[str]] = {}
    for name, reason in study.cohort.left_out.items() if study.config.cohort.file else ():
        left_out.setdefault(reason, []).append(name)
    return [
        *(note.text for note in study.cohort.notes if not note.warning),
        *(
            f"Not a predictor, since it {why}: {all_named(names)}."
            for why, names in left_out.items()
        ),
        *_of_the_fitting(study),
    ]


def _of_the_fitting(study: FinishedStudy) -> Iterator[str]:
    for fact, event in (each for step in study.steps for each in step.events.items()):
        facts = where(study.logged(Fact), fact=fact, protocol=list(study.config.protocols))
        if len(facts):
            happened = facts.groupby(["protocol", "scheme", "repeat", "fold"])["value"].any()
            if happened.any():
                yield f"In {happened.sum()} of {len(happened)} splits {event}."
    for name, why in study.models.unsaved.items():
        yield f"No model was saved for {in_text(study, name)}. {why}"
    if rare := all_named(rare_in_equation(study)):
        yield (
            f"The equation of {in_text(study, str(study.config.equation))} is not printed. Under "
            f"five patients have some value of {rare}, and it would give their outcomes away."
        )
    rows = study.config.draw.size if study.config.draw else sample_size(study.cohort).rows
    for component in (*study.steps, *study.families.values()):
        yield from component.limits(rows)
