"""The items of TRIPOD+AI: where the report answers each, and what the authors must add."""

import pandas as pd

from hemobench.reporting.core.subject import Subject
from hemobench.reporting.display import ReportTable
from hemobench.reporting.document import SUMMARY, Section, cite
from hemobench.reporting.references import COLLINS

INTRODUCTION = (
    f"The items of the reporting guideline {COLLINS.in_brackets}, with the place that answers "
    "each, and what only the authors can say."
)
FOR_THE_AUTHORS = {
    "Title": "Name the population, the outcome and the kind of study.",
    "Abstract": "Write it, with the setting and your conclusion.",
    "Background": "The clinical setting, the intended use and users, and known inequalities.",
    "Objectives": "State them.",
    "Data": "The source, why it fits, and the dates of the first and last patient.",
    "Participants": "The setting, who was eligible, and any treatments.",
    "Data preparation": "Anything that was done before the export.",
    "Outcome": "How, when and by whom it was assessed, and any blinding.",
    "Predictors": (
        "Why these, how and when each was measured, and any unit or code that is not explained."
    ),
    "Sample size": "How the size came about.",
    "Missing data": "Why values are missing.",
    "Analytical methods": "Whether the main model was chosen before any result was seen.",
    "Class imbalance": "",
    "Fairness": "Any approach to fairness between groups of patients.",
    "Model output": "Why the threshold suits the intended use.",
    "Training against evaluation data": "Any differences in setting, eligibility or measurement.",
    "Ethical approval": "The committee, and consent or its waiver.",
    "Open science": "Funding, conflicts, the protocol, registration, and access to the data.",
    "Patient and public involvement": "Describe it, or say that there was none.",
    "Participants: results": "The dates, and any characteristics that are not predictors.",
    "Model development": "",
    "Model specification": "Where others can get the model, and on what terms.",
    "Model performance": "",
    "Model updating": "",
    "Interpretation": "Set the results against the objectives and earlier work.",
    "Limitations": "Any others, and their effect on bias and generalisability.",
    "Usability": "Poor input at the point of care, the skills that users need, and next steps.",
}
"""The guideline's 27 items, in order."""


def tripod_section(given: dict[str, str], also_left: dict[str, str] | None = None) -> Section:
    rows = [
        (f"{number}. {topic}", given.get(topic, ""), left)
        for number, (topic, left) in enumerate((FOR_THE_AUTHORS | (also_left or {})).items(), 1)
    ]
    frame = pd.DataFrame(rows, columns=["item", "in this report", "for the authors to add"])
    return Section("tripod", "TRIPOD+AI", [INTRODUCTION, ReportTable("tripod", None, "", frame)])


def shared_answers(subject: Subject) -> dict[str, str]:
    """Those that a study and a validation give alike."""
    gives = "A risk" if subject.model.gives_risk else "A score"
    performance = cite("table-results", "figure-calibration", "figure-decision", "table-subgroups")
    return {
        "Abstract": f"The main results{cite(SUMMARY)}.",
        "Participants": f"Who was left out, and why{cite('figure-flow')}.",
        "Model output": (
            f"{gives}, and its thresholds{cite('table-thresholds', 'table-saved_models')}."
        ),
        "Participants: results": (
            f"Their flow and characteristics{cite('figure-flow', 'table-table_1')}."
        ),
        "Model performance": f"With confidence intervals{performance}.",
        "Limitations": f"Those that the data show{cite('limitations')}.",
    }
