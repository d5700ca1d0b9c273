"""The calculator: one offline page that works out the bedside model's risk."""

from importlib.resources import files
from math import isnan
from typing import Any

from jinja2 import Environment, StrictUndefined

from hemobench.config.writing import question_in
from hemobench.evaluation.metrics import AUC
from hemobench.families.bedside.inputs import Input, inputs_of, intercept_of, plain
from hemobench.families.bedside.settings import METHOD
from hemobench.reporting.display import in_words
from hemobench.reporting.document import NOT_A_DEVICE
from hemobench.reporting.sections.report import title_of
from hemobench.reporting.study import FinishedStudy
from hemobench.wording import joined


def _for_the_script(each: Input, study: FinishedStudy, laboratory: list[str]) -> dict[str, Any]:
    ratio = study.cohort.dictionary.ratios.get(each.name)
    shared = {"name": each.name, "usual": each.usual, "laboratory": each.name in laboratory}
    if each.levels is not None:
        adds, others = [[level, each.adds(level)] for level in each.levels], each.taken_as_missing
        hint = f"{joined(others, 'or')} counts as not known" if others else ""
        return shared | {"adds": adds, "hint": hint}
    (term,) = each.terms
    numbers = {
        key: getattr(term, key) for key in ("low", "high", "centre", "spread", "line", "curve")
    }
    hint = f"{plain(term.low)} to {plain(term.high)} {each.unit}".strip()
    return (
        shared
        | numbers
        | {
            "shift": None if isnan(term.log_shift) else term.log_shift,
            "unit": each.unit,
            "hint": f"{' ÷ '.join(ratio)}; {hint}" if ratio else hint,
        }
    )


def calculator(study: FinishedStudy) -> str:
    inputs = list(inputs_of(study))
    laboratory = study.cohort.dictionary.only([each.name for each in inputs]).laboratory
    (saved,) = (each for each in study.models.methods if each.method == METHOD)
    model = {
        "intercept": intercept_of(study),
        "threshold": saved.thresholds[0],
        "inputs": [_for_the_script(each, study, laboratory) for each in inputs],
    }
    cohort, source = study.cohort, files(__package__).joinpath("calculator.html").read_text("utf-8")
    return (
        Environment(autoescape=True, undefined=StrictUndefined)
        .from_string(source)
        .render(
            title=title_of(study),
            outcome=question_in(cohort.public_config),
            competing_events=cohort.outcome.format_competing_events(),
            model=model,
            patients=cohort.groups[cohort.in_main_file].nunique(),
            prevalence=cohort.answers[cohort.in_main_file].prevalence,
            discrimination=in_words(study.estimate(AUC, METHOD)),
            simulated=study.simulated,
            not_a_device=NOT_A_DEVICE,
        )
    )
