"""A study's report: a summary, about six main tables and figures, and an appendix of the rest."""

from collections.abc import Callable, Iterable, Iterator

from hemobench.config.protocol import EXTERNAL
from hemobench.config.reshape import LEAKY
from hemobench.config.writing import question_in
from hemobench.evaluation.metrics import AUC
from hemobench.reporting import added_value, audit_text
from hemobench.reporting.core import sentences
from hemobench.reporting.core.sentences import paragraph
from hemobench.reporting.core.subject import Subject, labelled
from hemobench.reporting.core.tripod import tripod_section
from hemobench.reporting.display import ReportTable, in_words
from hemobench.reporting.document import (
    APPENDIX,
    LIMITATIONS,
    RESULTS,
    SUMMARY,
    Bullets,
    Document,
    Facts,
    Item,
    Section,
    Shelf,
    cite,
    sections_with_content,
    uncited,
)
from hemobench.reporting.labels import external_caveat, in_text, protocol_name
from hemobench.reporting.references import references_in
from hemobench.reporting.sections.limits import data_notes, limits
from hemobench.reporting.sections.methods import methods_section
from hemobench.reporting.sections.tripod import tripod_answers
from hemobench.reporting.study import FinishedStudy
from hemobench.reporting.subject import subject_of
from hemobench.reporting.tables.audit import verdicts
from hemobench.reporting.tables.cohort import format_sharing_advice
from hemobench.reporting.tables.performance import importance_frame
from hemobench.wording import all_named, counted, joined

SIMULATED = "These patients are simulated. Nothing here is a finding about real people."
GLOSSARY = {
    "sensitivity": "Sensitivity is the share of positive patients who are found, and specificity "
    "the share of negative ones who are cleared.",
    "G-mean": "G-mean is the geometric mean of sensitivity and specificity.",
    "MCC": "MCC is Matthews' correlation between the calls and the outcomes.",
    "F1": "F1 is the harmonic mean of sensitivity and the positive predictive value.",
    "AUC from labels": "AUC from labels is the mean of sensitivity and specificity.",
}


def report_of(study: FinishedStudy, items: list[Item]) -> Document:
    subject, shelf = subject_of(study), Shelf(items)
    results = [
        *_of_the_audit(study, shelf),
        *sentences.result_sections(subject, shelf, _rivals(study), in_full=not study.is_audit),
        *sections_with_content(Section("further", "Further results", list(_further(study)))),
    ]
    sections = [
        Section(SUMMARY, "Summary", list(_summary(study, subject))),
        Section(RESULTS, "Results", list(results)),
        Section(LIMITATIONS, "Limitations", [Bullets(limits(study))]),
        methods_section(study, subject),
        tripod_section(tripod_answers(study, subject)),
    ]
    sections += [references_in(*sections), _appendix(study, shelf)]
    banners = [SIMULATED] * study.simulated + [LEAKY] * study.config.cohort.is_leaky
    return Document(title_of(study), banners, sections)


def title_of(study: FinishedStudy) -> str:
    what = sentences.title_of(study.cohort.outcome)
    start = "An audit of a model that predicts" if study.paper else "Predicting"
    return study.config.title or f"{start} {what} from laboratory results"


def _facts(study: FinishedStudy, subject: Subject) -> dict[str, list[str]]:
    how, source = subject.dictionary.reshape, study.source
    timing = f", taking {how.in_words(subject.dictionary.index)}" if how else ""
    credit = f" Source: {source.credit}" if source else ""
    drawn = f" Each repeat drew {study.config.draw.size} of them." if study.config.draw else ""
    who = [f"{sentences.patients(subject)}.", *sentences.who_they_were(subject)]
    return {
        "Predicted": [
            "Whether "
            * (not study.cohort.outcome.has_levels)
            + f"{question_in(study.cohort.public_config, 'was')}, from "
            f"{counted(subject.X.shape[1], 'predictor')}{timing}."
        ],
        "Patients": [f"{' '.join(who)}{drawn}{credit}"],
        "Discrimination": [*sentences.discrimination(subject), *sentences.agreement(subject)],
        "Calibration": sentences.calibration_in_brief(subject),
        "Simple comparators": _rivals_in_brief(study) or added_value.against_the_baselines(study),
        "Main limit": limits(study)[:1],
    }


def _summary(study: FinishedStudy, subject: Subject) -> Iterator[str | Item | Facts | Bullets]:
    if study.paper and study.tested.claims:
        citation = f"The paper is {study.paper.citation}. " * bool(study.paper.citation)
        yield citation + " ".join(audit_text.tally(study))
        yield verdicts(study)
    facts = _facts(study, subject)
    yield Facts(facts)
    others = [each for each in _warnings(study) if each not in (*facts["Main limit"], LEAKY)]
    yield Bullets(others, "These may make the results look better than they are.")


def _warnings(study: FinishedStudy) -> list[str]:
    return [*study.cohort.warnings, *audit_text.warnings(study)]


def _in_each_question(
    study: FinishedStudy, say: Callable[[FinishedStudy], Iterable[str]]
) -> list[str]:
    are_several = len(study.questions) > 1
    return [
        labelled(name * are_several, text)
        for name, asked in study.questions.items()
        for text in say(asked)
    ]


def _rivals(study: FinishedStudy) -> list[str]:
    return _in_each_question(study, added_value.in_sentences)


def _rivals_in_brief(study: FinishedStudy) -> list[str]:
    are_many = len(study.questions) > sentences.MOST_IN_FULL
    return (are_many and list(added_value.verdicts_in_brief(study))) or _rivals(study)


def _of_the_audit(study: FinishedStudy, shelf: Shelf) -> Iterator[Section]:
    if not study.is_audit:
        return
    main = ("figure-headline", "figure-ladder", "figure-truth", "table-claim_evidence")
    yield Section(
        "audit",
        "What survives with the test patients held out",
        [
            study.paper.caveat if study.paper else "",
            *(
                paragraph([text], "figure-ladder")
                for text in _in_each_question(study, audit_text.leaks)
            ),
            paragraph(_in_each_question(study, _controls), "figure-headline", "table-headline"),
            *audit_text.best_variant(study),
            *(paragraph([text], "figure-readings") for text in audit_text.best_readings(study)),
            paragraph([audit_text.RULE] * bool(study.tested.claims), "table-claim_evidence"),
            *shelf.take(*main),
        ],
    )


def _controls(study: FinishedStudy) -> Iterator[str]:
    names = [name for name in study.protocols() if study.config.protocols[name].shuffle]
    scores = [
        f"{study.estimate(AUC, protocol=name).mean:.2f}"
        + f" {protocol_name(study, name).split(', ')[-1].lower()}"
        * (len(names) > 1 or study.config.protocols[name].leaky)
        for name in names
    ]
    if scores:
        yield f"with the outcomes shuffled, an unbiased AUC is near 0.5. It was {joined(scores)}."


def _most_important(study: FinishedStudy) -> Iterator[str]:
    frame = importance_frame(study)
    if len(frame) > 3 and len(names := frame["feature"][frame["AUC lost"] > 0].head(3)):
        yield f"{in_text(study)} relied most on {all_named(names)}."


def _further(study: FinishedStudy) -> Iterator[str]:
    if study.has_truth:
        score = in_words(study.estimate(study.main_metric, scheme=EXTERNAL))
        yield f"{external_caveat(study)} There, the {study.main_metric.name} was {score}."
    for make in study.makers("findings"):
        yield from _in_each_question(study, make)
    if study.estimate(AUC).ci_low > 0.5:
        yield paragraph(_in_each_question(study, _most_important), "figure-importance")
    if cuts := study.config.subgroup_cuts:
        yield f"The appendix breaks the results down by {all_named(cuts)}{cite('table-subgroups')}."
    if not study.is_audit:
        yield paragraph(_in_each_question(study, _controls), "table-headline")


def _appendix(study: FinishedStudy, shelf: Shelf) -> Section:
    tables = [each.frame for each in shelf.items if isinstance(each, ReportTable)]
    used = {str(name) for frame in tables for name in (*frame, *frame.get("metric", ()))}
    terms = " ".join(text for term, text in GLOSSARY.items() if term in used)
    oddities = study.paper.oddities if study.paper else []
    quoted = ["The paper's values are quoted as printed. Note that:", Bullets(oddities)]
    source = f"Source: {study.source.credit}" if study.source else ""
    parts = sections_with_content(
        Section("all-results", "All the results", [terms, *shelf.rest_of("verdict", "evidence")]),
        Section("models", "The models in use", [*shelf.rest_of("clinical")]),
        Section(
            "data",
            "The data",
            [
                source,
                Bullets(data_notes(study) or ["No cell or column needed a note."]),
                *shelf.rest_of("data"),
            ],
        ),
        Section(
            "detail",
            "In detail",
            [*(quoted if oddities else ()), *shelf.rest_of("methods", "detail")],
        ),
    )
    return Section(APPENDIX, "Appendix", list(parts))


def in_brief(study: FinishedStudy) -> str:
    """What a run ends by printing."""
    warnings = [f"Warning: {warning}" for warning in _warnings(study)]
    warnings += [f"Warning: no model was saved. {why}" for why in study.models.unsaved.values()]
    facts = _facts(study, subject_of(study))
    results = [*facts["Discrimination"], *facts["Calibration"], *_rivals_in_brief(study)]
    limit = [f"Main limit: {text}" for text in facts["Main limit"] if text not in _warnings(study)]
    lines = [*warnings, *results, *audit_text.verdict_lines(study), *limit]
    sharing_advice = format_sharing_advice(study, lambda method: f"{method}.skops")
    return uncited("\n".join(filter(None, [*lines, sharing_advice])))
