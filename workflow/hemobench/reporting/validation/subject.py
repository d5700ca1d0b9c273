"""A validation, as the main tables and figures take it."""

from hemobench.config.registered import Families, Panel
from hemobench.evaluation.validation import Validation
from hemobench.reporting.colours import BLUE
from hemobench.reporting.core.subject import Setting, Subject, Tested
from hemobench.reporting.labels import as_label
from hemobench.saved.recalibrating import RECALIBRATED


def called(validation: Validation) -> str:
    """The model, as a sentence has it."""
    method = validation.model.card.method
    if not validation.wishes.has_model:
        return f"the model behind ‘{method}’"
    original, again = (
        method.partition(RECALIBRATED)[0],
        " (recalibrated)" * (RECALIBRATED in method),
    )
    ours = [each for each in (*dict(Families()).values(), Panel()) if original in each.methods()]
    return (ours[0].called(original) if ours else f"‘{original}’") + again


def subject_of(each: list[Validation]) -> Subject:
    first = each[0]
    patients, reshaped = first.patients, first.patients.config
    dictionary = first.model.card.dictionary.model_copy(
        update={"reshape": reshaped.reshape, "index": reshaped.index}
    )
    return Subject(
        X=patients.X,
        answers=patients.answers,
        groups=patients.groups,
        dictionary=dictionary,
        flow=patients.flow,
        settings=[_setting(one, is_alone=len(each) == 1) for one in each],
        agreements={"": first.agreement} if first.agreement else {},
        tested_by="in the new patients",
        has_default_thresholds=not first.wishes.threshold,
    )


def _setting(validation: Validation, is_alone: bool) -> Setting:
    name, wishes = called(validation), validation.wishes
    model = Tested(as_label(name), name, BLUE, validation.predictions, validation.performance)
    own = (
        f"{100 * validation.threshold:.3g}%" if model.gives_risk else f"{validation.threshold:.3g}"
    )
    threshold = f"{'Its own threshold' if wishes.has_model else 'The prevalence'} ({own})"
    label = "" if is_alone else validation.patients.answers.question.name
    return Setting(label, [model], "" if wishes.threshold else threshold)
