"""A validation's report, as a page and as a manuscript."""

from pathlib import Path

from hemobench.config.reshape import LEAKY
from hemobench.evaluation.validation import FOLDS, REPEATS, Validation
from hemobench.files import MANUSCRIPT
from hemobench.reporting.core import figures, methods, sentences, tables
from hemobench.reporting.core.sentences import paragraph
from hemobench.reporting.core.subject import Subject
from hemobench.reporting.core.tripod import shared_answers, tripod_section
from hemobench.reporting.document import (
    APPENDIX,
    LIMITATIONS,
    METHODS,
    RESULTS,
    SUMMARY,
    Bullets,
    Document,
    Facts,
    Section,
    Shelf,
    cite,
    uncited,
)
from hemobench.reporting.figures import save_figures
from hemobench.reporting.manuscript import write_manuscript
from hemobench.reporting.page import render
from hemobench.reporting.references import references_in
from hemobench.reporting.tables import save_tables
from hemobench.reporting.validation.findings import differences, limits, recalibration, said
from hemobench.reporting.validation.subject import subject_of
from hemobench.reporting.validation.tables import tables_of
from hemobench.wording import all_named, capitalised, counted


def write_validation(each: list[Validation], outcome: str, folder: Path) -> str:
    """Return what the command prints."""
    subject = subject_of(each)
    shown = save_tables([*tables.tables_of(subject), *tables_of(each)], folder / "tables")
    shelf = Shelf([*shown, *save_figures(figures.pictures_of(subject), folder / "figures")])
    cautions = said(limits, each)
    facts = {
        "Predicted": [outcome],
        "Patients": [
            " ".join([f"{sentences.patients(subject)}.", *sentences.who_they_were(subject)])
        ],
        "Discrimination": [*sentences.discrimination(subject), *sentences.agreement(subject)],
        "Calibration": sentences.calibration_in_brief(subject),
        "Net benefit": subject.in_each_setting(sentences.net_benefit),
    }
    results = [
        *sentences.result_sections(subject, shelf, rivals=[]),
        Section(
            "shift", "How the patients differ", [paragraph(said(differences, each), "table-shift")]
        ),
        Section(
            "recalibration",
            "Recalibration",
            [paragraph(said(recalibration, each), "table-recalibration")],
        ),
    ]
    sections = [
        Section(SUMMARY, "Summary", [Facts(facts | {"Main limit": cautions[:1]})]),
        Section(RESULTS, "Results", list(results)),
        Section(LIMITATIONS, "Limitations", [Bullets(cautions)]),
        Section(METHODS, "Methods", list(_methods(each[0], subject, outcome))),
        tripod_section(*_tripod(each[0], subject)),
    ]
    sections += [references_in(*sections), Section(APPENDIX, "Appendix", list(shelf.items))]
    what = sentences.title_of(subject.answers.outcome)
    title = f"Predicting {what}: a validation of {subject.model.in_text}"
    document = Document(title, [LEAKY] * (LEAKY in cautions), sections)
    (folder / "report.html").write_text(render(document, folder / "figures"), encoding="utf-8")
    write_manuscript(document, folder / "figures", folder / MANUSCRIPT)
    lines = [line for some in facts.values() for line in some]
    lines += [*subject.in_each_setting(sentences.calls), *said(differences, each)]
    return uncited("\n".join([*lines, *(f"Warning: {text}" for text in cautions)]))


def _tripod(validation: Validation, subject: Subject) -> tuple[dict[str, str], dict[str, str]]:
    """Where the report answers each item, and what is left that a study would have answered."""
    here, size = cite(METHODS), "" if validation.model.card.patients else ", with its size"
    given = shared_answers(subject) | {
        "Outcome": f"Its definition in the table{here}.",
        "Predictors": f"Their names{cite(METHODS, 'table-table_1')}.",
        "Sample size": f"The numbers of patients and events{cite('patients')}.",
        "Missing data": f"The gaps{cite('table-table_1', METHODS)}.",
        "Analytical methods": f"The measures{here}.",
        "Class imbalance": f"All the eligible patients were analysed{cite('patients')}.",
        "Fairness": f"Results by subgroup{cite('table-subgroups')}."
        * bool(validation.wishes.subgroups),
        "Open science": f"The software{here}.",
        "Training against evaluation data": f"How the patients differ{cite('shift')}.",
        "Model updating": f"The recalibration{cite('recalibration')}.",
    }
    return given, {
        "Analytical methods": "Whether the analysis was planned before any result was seen.",
        "Model development": f"Describe the model, and cite its development{size}.",
    }


def _methods(validation: Validation, subject: Subject, outcome: str) -> list[str]:
    used = (
        "applied unchanged" if validation.wishes.has_model else "judged by the risks that it gave"
    )
    inputs = list(methods.predictors(subject)) if validation.wishes.has_model else []
    if inputs and subject.X.isna().any(axis=None):
        inputs.append("The model filled missing values itself, as it had in its development.")
    by = all_named(validation.wishes.subgroups)
    subgroups = f" The model was also assessed within subgroups by {by}." * bool(by)
    recalibrated = (
        "The model was recalibrated by a logistic regression of the outcome on its "
        f"{'log odds' if validation.gives_risk else 'score'}. That was assessed by {FOLDS}-fold "
        f"cross-validation, repeated {REPEATS} times. "
    )
    applied = f"{capitalised(subject.model.in_text)} was {used}, in {sentences.patients(subject)}."
    patients = validation.model.card.patients
    developed = [f"It had been developed on {counted(patients, 'patient')}."] if patients else []
    return [
        " ".join([applied, *developed, outcome, *inputs]),
        " ".join(methods.measures(subject)) + subgroups,
        recalibrated * validation.can_be_recalibrated + methods.software(),
    ]
