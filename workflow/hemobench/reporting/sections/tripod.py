"""Where a study's report answers each item of TRIPOD+AI."""

from collections.abc import Iterator

from hemobench.reporting.core.subject import Subject
from hemobench.reporting.core.tripod import shared_answers
from hemobench.reporting.document import cite
from hemobench.reporting.labels import in_text
from hemobench.reporting.study import FinishedStudy
from hemobench.wording import all_named, joined

PATIENTS, MODELS = cite("methods-patients"), cite("methods-models")


def tripod_answers(study: FinishedStudy, subject: Subject) -> dict[str, str]:
    subgroups = all_named(study.config.subgroup_cuts)
    shift = f"How the external patients differ{cite('table-shift')}."
    return shared_answers(subject) | {
        "Data": f"The source{cite('data')}." if study.source else "",
        "Data preparation": f"How cells and columns were read{cite('data')}.",
        "Outcome": f"Its definition in the table{PATIENTS}.",
        "Predictors": f"Their names{cite('methods-patients', 'table-table_1')}.",
        "Sample size": f"Riley's minimum{cite('methods-patients', 'table-sample_size')}.",
        "Missing data": f"The gaps{cite('table-table_1')}, and how each model took them{MODELS}."
        if subject.X.isna().any(axis=None)
        else f"No value was missing{PATIENTS}.",
        "Analytical methods": "The models, their validation and the measures"
        f"{cite('methods-models', 'methods-validation', 'methods-statistics')}.",
        "Class imbalance": _class_imbalance(study),
        "Fairness": f"Results by {subgroups}{cite('table-subgroups')}." if subgroups else "",
        "Training against evaluation data": shift
        if study.config.cohort.external
        else f"Both came from one cohort{cite('methods-validation')}.",
        "Open science": f"The software{cite('methods-statistics')}.",
        "Model development": f"The numbers of patients and events{cite('patients')}.",
        "Model specification": (
            f"The models{cite('methods-models', 'table-saved_models', 'table-equation')}."
        ),
        "Model updating": f"The model was not updated after it was fitted{MODELS}.",
    }


def _class_imbalance(study: FinishedStudy) -> str:
    if names := joined(resampled(study)):
        return f"Rows were added or dropped for {names}, with no recalibration{MODELS}."
    if study.config.draw:
        return f"Each repeat drew a fixed number of each outcome{PATIENTS}."
    return f"No rows were added or dropped{MODELS}."


def resampled(study: FinishedStudy) -> Iterator[str]:
    for name, family in study.families.items():
        if any(step.changes_balance() for step in study.config.steps_of(name).values()):
            others = " and the rest of its family" * (len(family.methods()) > 1)
            yield in_text(study, family.main_method()) + others
