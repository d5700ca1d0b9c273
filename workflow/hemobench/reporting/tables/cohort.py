"""The patients, and an account of the fitting."""

import re
from collections.abc import Callable, Iterator
from functools import partial

import pandas as pd

from hemobench.data.privacy import telling_cells
from hemobench.evaluation.description import as_a_paper_rounds, contrast
from hemobench.evaluation.sample_size import sample_size
from hemobench.reporting.display import ReportTable, category_names
from hemobench.reporting.labels import (
    in_text,
    method_name,
    protocol_label,
)
from hemobench.reporting.study import FinishedStudy, where
from hemobench.stages.facts import Chosen, Fact
from hemobench.wording import joined


def shift_frame(study: FinishedStudy) -> pd.DataFrame:
    """Each patient's first row. One who is on both sides counts in training."""
    cohort = study.cohort
    rows = cohort.groups[cohort.unseen | ~cohort.external].drop_duplicates().index
    is_external = cohort.external[rows]
    return contrast(cohort.X.loc[rows], {"external": is_external, "training": ~is_external})


def patients(study: FinishedStudy) -> Iterator[ReportTable]:
    cohort = study.cohort
    levels = cohort.dictionary.levels
    types = ["number" if each is None else f"{len(each)} categories" for each in levels.values()]
    frame = pd.DataFrame({"feature": list(levels), "type": types})
    frame["missing"] = cohort.X[cohort.in_main_file].isna().sum().to_numpy()
    if study.paper and (defined := study.paper.table("features")) is not None:
        frame = frame.merge(defined, how="left")
    caption = "The predictors, with the number of rows in which each is missing."
    yield ReportTable("features", _if_in_the_paper(study, "features"), caption, frame)


def _if_in_the_paper(study: FinishedStudy, name: str) -> str | None:
    """Table 1 says as much, so otherwise it is only a file."""
    return "data" if study.paper and name in study.paper.labels else None


def by_outcome(study: FinishedStudy) -> Iterator[ReportTable]:
    cohort = study.cohort
    caption = (
        "The cohort's size beside Riley's minimum for a regression with this many parameters, "
        "assuming that it explains 15% of the most that it could. Flexible models need more."
    )
    frame = pd.DataFrame([sample_size(cohort)]).rename(columns={"minimum": "Riley's minimum"})
    yield ReportTable("sample_size", "data", caption, frame)

    # With groups other than Table 1's, one table less the other would give a few patients away.
    if cohort.outcome.horizon or len(cohort.outcome.questions) > 1:
        return
    rows = cohort.answers[cohort.in_main_file].one_row_of_each(cohort.groups)
    answers = cohort.answers[rows]
    sides = {"positive": answers.having(1), "negative": answers.having(0)}
    frame = contrast(cohort.X.loc[rows], sides)
    if study.paper and (printed := study.paper.table("characteristics")) is not None:
        frame = frame.join(printed.set_index("feature").add_prefix("paper: "), on="feature")
    else:
        frame = as_a_paper_rounds(frame, sides)
    caption = (
        "Characteristics by outcome: mean ± SD (for a category, its share), the "
        "share missing, and Welch's t-test."
    )
    yield ReportTable(
        "characteristics", _if_in_the_paper(study, "characteristics"), caption, frame, 2
    )


def external_shift(study: FinishedStudy) -> Iterator[ReportTable]:
    if study.config.cohort.external:
        caption = (
            "How the external patients differ from those that the models were trained on: mean ± "
            "SD (for a category, its share), the share missing, and Welch's t-test."
        )
        yield ReportTable("shift", "data", caption, shift_frame(study), 2)


def _facts_by_split(study: FinishedStudy) -> pd.DataFrame:
    """A fact that families share counts once. One on which they differ gets the family's name."""
    facts = where(study.logged(Fact), protocol=list(study.config.protocols))
    key = ["protocol", "scheme", "repeat", "fold", "fact"]
    if not len(facts):
        return facts
    disputed = facts["fact"][facts.groupby(key)["value"].transform("nunique") > 1]
    by_family = facts["fact"] + " (" + facts["family"] + ")"
    named = facts.assign(fact=by_family.where(facts["fact"].isin(disputed), facts["fact"]))
    return named.drop_duplicates(key)


def fitting(study: FinishedStudy) -> Iterator[ReportTable]:
    if not len(facts := _facts_by_split(study)):
        return
    values = facts.astype({"value": float}).groupby(["protocol", "scheme", "fact"], sort=False)
    frame = values["value"].agg(splits="size", mean="mean", least="min", most="max").reset_index()
    frame["protocol"] = [protocol_label(study, name) for name in frame["protocol"]]
    caption = "What happened in fitting, for each split."
    if any(step.events for step in study.steps):
        caption += " The mean of an event is the share of splits in which it happened."
    leading = study.config.leading_methods.items()
    whose = {
        rf" \({re.escape(name)}\)$": f" ({method_name(study, each)})" for name, each in leading
    }
    shown = frame.assign(fact=frame["fact"].replace(whose, regex=True))
    yield ReportTable("fitting", "detail", caption, shown, digits=2, for_programs=frame)


def choices(study: FinishedStudy) -> Iterator[ReportTable]:
    real = [name for name, each in study.config.protocols.items() if not each.shuffle]
    chosen = where(study.logged(Chosen), protocol=real, scheme=study.scheme)
    if not len(chosen):
        return
    keys = ["family", "protocol"]
    splits = chosen.drop_duplicates([*keys, "repeat", "fold"]).groupby(keys).size()
    counts = chosen.groupby([*keys, "choice", "value"]).size()
    frame = (counts / splits).rename("share of splits").reset_index()
    frame["protocol"] = [protocol_label(study, name) for name in frame["protocol"]]
    caption = "What the fitting chose, and in what share of the splits."
    yield ReportTable("choices", "detail", caption, frame.rename(columns={"family": "method"}), 2)


def saved_models(study: FinishedStudy) -> Iterator[ReportTable]:
    if not study.models.methods:
        return
    declares = bool(study.config.pipelines)
    rows = [
        {
            "method": saved.method,
            "score": "probability" if saved.gives_risk else "score",
            "positive above": saved.thresholds[study.cohort.answers.asked],
            "holds training rows": saved.holds_training_rows,
        }
        | ({"opens": "with --trust" if saved.needs_trust else "as it is"} if declares else {})
        for saved in study.models.methods
    ]
    advice = format_sharing_advice(study, partial(in_text, study))
    caption = (
        "The saved models, fitted on the whole cohort. A model is patient data if it contains "
        "patients' rows, or trees, from which their outcomes can be recovered. Every model has "
        f"ranges that come from their values. {advice}"
    ).strip()
    yield ReportTable("saved_models", "clinical", caption, pd.DataFrame(rows))


def find_shareable_method(study: FinishedStudy) -> str | None:
    """Return the study's additive method, unless it has a term for under five patients."""
    saved = [model.method for model in study.models.methods if model.holds_training_rows == "no"]
    if (method := study.config.additive_method) not in saved:
        return None
    if method == study.config.equation:
        return None if rare_in_equation(study) else method
    cohort = study.cohort
    is_disclosive = telling_cells(cohort.X[cohort.in_main_file], cohort.groups[cohort.in_main_file])
    return None if is_disclosive.any(axis=None) else method


def format_sharing_advice(study: FinishedStudy, get_name: Callable[[str], str]) -> str:
    """Name the saved models that are patient data, and the additive model to share."""
    models = study.models.methods
    private = [get_name(model.method) for model in models if model.holds_training_rows != "no"]
    sentences = [f"Treat {joined(private)} as patient data."] if private else []
    if method := find_shareable_method(study):
        sentences.append(f"The model to share is {get_name(method)}, which is additive.")
    elif private:
        sentences.append("No additive model that can be shared was saved.")
    return " ".join(sentences)


def rare_in_equation(study: FinishedStudy) -> list[str]:
    """The predictors whose terms would tell a few patients' outcomes."""
    if study.models.equation is None:
        return []
    cohort, terms = study.cohort, set(study.models.equation["term"])
    with_an_outcome = cohort.groups.where(cohort.answers.known)[cohort.in_main_file]
    are_rare = telling_cells(cohort.X[cohort.in_main_file], with_an_outcome)
    return [
        name
        for name in are_rare.columns[are_rare.any()]
        if terms & {name, *category_names({name: cohort.dictionary.levels.get(name)})}
    ]


def equation(study: FinishedStudy) -> Iterator[ReportTable]:
    if study.models.equation is None or rare_in_equation(study):
        return
    method = str(study.config.equation)
    steps = study.config.steps_of(study.config.methods[method])
    rebalanced = any(step.changes_balance() for step in steps.values())
    caption = (
        f"The equation of {in_text(study, method)}, fitted on all the patients, in the predictors' "
        f"own units. The {'score' if rebalanced else 'risk'} is 1 / (1 + exp(-z)), where z is the "
        "intercept plus each coefficient times its value. Any missing value is imputed first."
    )
    if method != study.headline:
        caption += f" It is a baseline: the results of {in_text(study)} are not this equation's."
    if rebalanced:
        caption += " It was fitted on resampled rows, so its score is not a patient's risk."
    yield ReportTable("equation", "clinical", caption, study.models.equation, digits=6)
