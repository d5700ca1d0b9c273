"""A methods section for a manuscript. It says all that ran, and nothing else."""

from collections.abc import Iterator

from hemobench.config.protocol import EXTERNAL, HONEST, Scheme
from hemobench.config.writing import question_in
from hemobench.evaluation.sample_size import largest_minimum
from hemobench.reporting.core import methods, sentences
from hemobench.reporting.core.subject import Subject
from hemobench.reporting.document import METHODS, Section, cite
from hemobench.reporting.labels import (
    describe_complete_cases,
    in_text,
    leaks_in_words,
    protocol_name,
    scheme_name,
)
from hemobench.reporting.references import HOLM, NADEAU, RILEY
from hemobench.reporting.sections.limits import data_notes
from hemobench.reporting.sections.tripod import resampled
from hemobench.reporting.study import FinishedStudy
from hemobench.reporting.tables.performance import headline_tests
from hemobench.wording import all_named, capitalised, counted, joined


def methods_section(study: FinishedStudy, subject: Subject) -> Section:
    parts = {
        ("methods-patients", "Patients, outcome and predictors"): _patients(study, subject),
        ("methods-models", "Models"): _models(study),
        ("methods-validation", "Validation"): _validation(study),
        ("methods-statistics", "Statistical analysis"): _statistics(study, subject),
    }
    return Section(METHODS, "Methods", [Section(*key, list(texts)) for key, texts in parts.items()])


def _patients(study: FinishedStudy, subject: Subject) -> Iterator[str]:
    size, draw = largest_minimum(study.cohort), study.config.draw
    hardest = " on the most demanding question" * (len(study.questions) > 1)
    drawn = (
        f" Each repeat drew {draw.positive} positive and {draw.negative} negative patients."
        if draw
        else ""
    )
    whether = "whether " * (not study.cohort.outcome.has_levels)
    yield (
        f"We predicted {whether}{question_in(study.cohort.public_config, 'was')}. We analysed "
        f"{sentences.patients(subject)}.{drawn} The criteria of {RILEY.in_a_sentence} ask for "
        f"{size.minimum:,} patients for a regression with {counted(size.parameters, 'parameter')}"
        f"{hardest}, if it explains 15% of the most that it could."
    )
    gaps = subject.X.isna().to_numpy().mean()
    share = f"{gaps:.0%}" if gaps >= 0.01 else "under 1%"
    missing = (
        f"Of the predictors' values, {share} were missing." if gaps else "No value was missing."
    )
    read = f"The appendix says how the table's cells and columns were read{cite('data')}."
    yield " ".join([*methods.predictors(subject), missing, *[read] * bool(data_notes(study))])


def _models(study: FinishedStudy) -> Iterator[str]:
    lead = " This was the main model." * (len(study.config.methods) > 1)
    if len(study.families[study.config.headline_family].methods()) > 1:
        lead = f" The main model was {in_text(study)}."
    rivals = study.config.compare
    own, *others = (
        _family(study, name)
        for name in dict.fromkeys([study.config.headline_family, *study.families])
        if name not in rivals or name == study.headline
    )
    yield own + lead
    yield from others
    yield " ".join(_family(study, name) for name in rivals if name != study.headline)
    parts = (_gaps, _many_rows, _balance, _questions, _thresholds, _saved)
    yield " ".join(text for part in parts for text in part(study))


def _family(study: FinishedStudy, name: str) -> str:
    family, outcome = study.families[name], study.cohort.outcome
    text = family.described()
    if outcome.horizon:
        text = f"{text} {family.get_time_to_event_text(outcome.has_competing_events)}".strip()
    if steps := study.config.steps_of(name):
        described = "; ".join(step.described(study.cohort.X) for step in steps.values())
        text += f" The {'steps' if len(steps) > 1 else 'step'} before fitting: {described}."
    return text


def _gaps(study: FinishedStudy) -> Iterator[str]:
    by_filling: dict[str, list[str]] = {}
    for name, family in study.families.items():
        is_filled = any(step.fills_gaps for step in study.config.steps_of(name).values())
        own = list(family.named_features()) if study.config.is_declared(name) else []
        has_gaps = study.cohort.X.filter(own or study.cohort.X.columns).isna().any(axis=None)
        if has_gaps and family.a_gap_takes() and not is_filled:
            names = by_filling.setdefault(family.a_gap_takes(), [])
            names.append(in_text(study, family.main_method()))
    for filling, names in by_filling.items():
        yield f"For {joined(names)}, a missing value took {filling}."


def _many_rows(study: FinishedStudy) -> Iterator[str]:
    rows = study.cohort.groups[study.cohort.in_main_file].value_counts()
    evened = [each.main_method() for each in study.families.values() if each.evens_patients]
    if evened and rows.max() > rows.median():
        names = joined(in_text(study, method) for method in evened)
        yield (
            f"In choosing and weighing the inputs of {names}, no patient counted for more rows "
            "than the median patient had."
        )


def _balance(study: FinishedStudy) -> Iterator[str]:
    if not (study.config.draw or any(resampled(study))):
        yield "No rows were added or dropped to balance the outcomes."


def _questions(study: FinishedStudy) -> Iterator[str]:
    outcome = study.cohort.outcome
    if outcome.horizon and not all(each.needs_follow_up for each in study.families.values()):
        yield (
            "Models of the event by the horizon were fitted with weights for censoring, which came "
            "from the training rows alone."
        )
    if len(outcome.questions) > 1:
        names = "; ".join(each.name for each in outcome.questions)
        made = "scaled to sum to 1" if outcome.classes else "sorted, so that they never cross"
        yield (
            f"Each model was fitted to each of {len(outcome.questions)} yes-or-no questions "
            f"({names}) on the same folds, and each patient's risks were then {made}."
        )
        if apart := joined(in_text(study, name) for name in study.config.judged_by_question):
            yield f"The risks of {apart} were left as they were, since each had its own test."


def _thresholds(study: FinishedStudy) -> Iterator[str]:
    tuning = [each for each in study.families.values() if each.tunes_threshold()]
    names = [in_text(study, method) for family in tuning for method in family.methods()]
    aim = study.config.sensitivity
    rule = (
        f"a sensitivity of {aim:.0%}" if aim else "the best balance of sensitivity and specificity"
    )
    if len(names) == len(study.config.methods):
        yield f"Each model's own threshold was set for {rule}, within the training rows."
    elif names:
        yield f"For {joined(names)}, the threshold was set for {rule}, within the training rows."
    if names and not aim:
        yield "For a calibrated risk, that threshold is the outcome's share."


def _saved(study: FinishedStudy) -> Iterator[str]:
    if names := [in_text(study, each.method) for each in study.models.methods]:
        verb = "were" if names[1:] else "was"
        yield f"For later use, {joined(names)} {verb} fitted on all the patients, and not updated."


def _validation(study: FinishedStudy) -> Iterator[str]:
    schemes = joined(_scheme(study, name) for name in study.config.schemes_of(HONEST))
    leaky = [name for name, protocol in study.config.protocols.items() if protocol.leaky]
    under = "Outside the leaky protocols, every" if leaky else "Every"
    yield (
        f"Performance was estimated by {schemes}. {_who_is_one_patient(study)} {under} step of the "
        "modelling was fitted on training rows alone."
    )
    yield " ".join(_controls(study))
    if real := [name for name in leaky if not study.config.protocols[name].shuffle] or leaky:
        lead = "A protocol is leaky if the test patients shaped the fitting, and gets no intervals."
        yield " ".join([lead, *(_leaks(study, name) for name in real), *_further_protocols(study)])


def _scheme(study: FinishedStudy, name: str) -> str:
    if name == EXTERNAL:
        who = "patients held out from all fitting"
        if study.config.draw:
            who = "the patients outside each draw"
        elif study.cohort.in_main_file.all():
            who = (
                "some of the cohort, by a model fitted on the rest. Any other split, and any "
                "saved model, used the whole cohort"
            )
        return f"external validation on {who}"
    how, repeats = Scheme.named(name), study.config.repeats_of(HONEST, name)
    times = f", repeated {'twice' if repeats == 2 else f'{repeats} times'}" * (repeats > 1)
    return f"{'stratified' if how.stratified else 'unstratified'} {scheme_name(name)}{times}"


def _who_is_one_patient(study: FinishedStudy) -> str:
    """What is known of that, which is no more than the table shows."""
    if patient := study.cohort.dictionary.patient:
        text = (
            f"Rows with the same '{patient}', and copies of a row, were kept on one side of every "
            "split."
        )
    else:
        text = "No patient id was used, so each row counted as a patient, unless it copied another."
    if study.cohort.patients_in_doubt:
        text += " There are signs that some patients' rows fell on both sides."
    return text


def _controls(study: FinishedStudy) -> Iterator[str]:
    controls = {name: each for name, each in study.config.protocols.items() if each.shuffle}
    if not controls:
        return
    is_partial = len(study.families) > 1 and all(each.headline_only for each in controls.values())
    yield (
        f"As a control, {'the main model' if is_partial else 'the analysis'} was run again with "
        "the outcomes shuffled. This tests the order of the steps alone. It can't detect "
        "repeated patients, or a column that gives the outcome away."
    )
    patients = study.cohort.groups[study.cohort.in_main_file].nunique()
    for size in sorted({each.patients for each in controls.values() if each.patients}):
        if size < patients:
            yield f"The control used a stratified sample of {size:,} patients."


def _leaks(study: FinishedStudy, protocol: str) -> str:
    config, by_leak = study.config, dict[str, list[str]]()
    for name, method in config.leading_methods.items():
        if any(config.runs(name, protocol, scheme) for scheme in config.schemes_of(protocol)):
            leaks = leaks_in_words(config.leaks(protocol, name)) or "no leak"
            others = " and the rest of its family" * (len(study.families[name].methods()) > 1)
            by_leak.setdefault(leaks, []).append(in_text(study, method) + others)
    had = "; ".join(f"{joined(names)} had {leaks}" for leaks, names in by_leak.items())
    return f"{protocol_name(study, protocol).removesuffix(' (leaky)')}, {had}."


def _further_protocols(study: FinishedStudy) -> Iterator[str]:
    changes = [bool(each.protocol.change) for each in study.config.derived.values()]
    if not all(changes):
        yield "The leaks were also let in one at a time."
    if any(changes):
        yield "Each combination of the choices that the paper leaves unstated was run too."


def _statistics(study: FinishedStudy, subject: Subject) -> Iterator[str]:
    draws = " They allow for the spread between draws." * bool(study.config.draw)
    is_refitted = any(each.refitting > 1 for each in study.measured.by_method.values())
    widened = " They are widened for the refitting in each split." * is_refitted
    has_folds = any(Scheme.named(name).folds for name in study.config.schemes_of(HONEST))
    pooled = " The AUC is the mean over folds, and other measures pool them." * has_folds
    yield " ".join(methods.measures(subject)) + widened + draws + pooled
    yield " ".join([*_comparisons(study), *_of_the_main_model(study)])
    yield f"{methods.software()} The random seed was {study.seed}."


def _comparisons(study: FinishedStudy) -> Iterator[str]:
    if len(study.tested.t_tests):
        yield "Models were compared by each patient's influence on the difference between them."
        if study.is_audit:
            yield f"The corrected paired t-test of {NADEAU.in_a_sentence} was also computed."
    if text := describe_complete_cases(study, study.scheme):
        yield text.strip()
    if len(headline_tests(study)):
        yield f"The appendix also gives p with the adjustment of {HOLM.in_a_sentence}."


def _of_the_main_model(study: FinishedStudy) -> Iterator[str]:
    if len(study.importance):
        yield (
            "A predictor's importance was the AUC that was lost when its values were permuted "
            "among the held-out rows."
        )
    if cuts := study.config.subgroup_cuts:
        yield (
            f"{capitalised(in_text(study))} was also assessed within subgroups by "
            f"{all_named(cuts)}."
        )
