"""Whether there are enough patients to answer each of an outcome's questions."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from hemobench.config.writing import as_yaml
from hemobench.data.answers import Answers
from hemobench.data.positivity import find_positivity_violation
from hemobench.errors import InputError

FEWEST = 5
FEWEST_REACHING = 10
HORIZON_CANDIDATES = 101


def require_enough(answers: Answers, groups: pd.Series, minimum: int, why: str = "") -> None:
    """``why`` explains the minimum, as in ' for 5 folds'."""
    groups = groups[answers.value.index]
    if answers.outcome.has_levels:
        _require_each_level(answers, groups, minimum, why)
    elif answers.time is not None:
        for each in answers.to_each_question:
            _require_reachable(each, groups, minimum)
    else:
        for side, label in (("positive", 1), ("negative", 0)):
            if (count := groups[answers.y == label].nunique()) < minimum:
                raise InputError(
                    f"There are {count} {side} patients. The minimum{why} is {minimum}."
                )


def _require_each_level(answers: Answers, groups: pd.Series, minimum: int, why: str) -> None:
    outcome = answers.outcome
    sizes = [groups[answers.value == place].nunique() for place in range(len(outcome.levels))]
    if min(sizes) >= minimum:
        return
    merged = _merged(outcome.values, sizes, minimum, is_ordered=bool(outcome.grades))
    if len(merged) > 2:
        short = [cells if len(cells) > 1 else cells[0] for cells in merged]
        remedy = f"This would do: '{outcome.kind}: {as_yaml(short)}'."
    elif len(merged) == 2:
        remedy = (
            f"This would do, in place of '{outcome.kind}': 'positive: {as_yaml(merged[1])}' with "
            f"'negative: {as_yaml(merged[0])}'."
        )
    else:
        remedy = "No merge would leave two outcomes with enough."
    raise InputError(
        f"There are {min(sizes)} patients with '{outcome.levels[np.argmin(sizes)]}'. The "
        f"minimum{why} is {minimum}. {remedy}"
    )


def _merged(
    values: list[list[str]], sizes: list[int], minimum: int, is_ordered: bool
) -> list[list[str]]:
    """Join the smallest to the next smallest that it may join, until each is large enough.

    >>> _merged([["a"], ["b"], ["c"], ["d"]], [3, 40, 9, 2], 5, is_ordered=True)
    [['a', 'b'], ['c', 'd']]
    """
    values, sizes = list(values), list(sizes)
    while len(sizes) > 1 and min(sizes) < minimum:
        small = int(np.argmin(sizes))
        others = [at for at in range(len(sizes)) if at != small]
        others = [at for at in others if abs(at - small) == 1 or not is_ordered]
        first, second = sorted((small, min(others, key=sizes.__getitem__)))
        values[first] = values[first] + values.pop(second)
        sizes[first] = sizes[first] + sizes.pop(second)
    return values


def _require_reachable(answers: Answers, groups: pd.Series, minimum: int) -> None:
    if not (fault := _fault_of_horizon(answers, groups, minimum)):
        return
    horizon = answers.question.horizon or 0
    needs_more_events = groups[answers.having(1)].nunique() < minimum
    usable = (
        each
        for each in _round_times_nearest_first(answers)
        if needs_more_events or each < horizon
        if not _fault_of_horizon(_at(answers, each), groups, minimum)
    )
    other = next(usable, None)
    remedy = f"'horizon: {other:.10g}' would do." if other else "No horizon would do."
    raise InputError(f"{fault} {remedy}")


def _fault_of_horizon(answers: Answers, groups: pd.Series, minimum: int) -> str | None:
    horizon = answers.outcome.duration(answers.question.horizon or 0)
    reaching, events = (groups[answers.having(answer)].nunique() for answer in (0, 1))
    if reaching < (fewest := max(minimum, FEWEST_REACHING)):
        return (
            f"Only {reaching} patients were followed to the horizon of {horizon} without an event. "
            f"The minimum is {fewest}."
        )
    if events < minimum:
        return f"Only {events} patients had an event by {horizon}. The minimum is {minimum}."
    return find_positivity_violation(answers, groups)


def _round_times_nearest_first(answers: Answers) -> Iterator[float]:
    assert answers.follow_up
    times, horizon = answers.follow_up.time, answers.follow_up.horizon
    quantiles = np.quantile(times, np.linspace(0, 1, HORIZON_CANDIDATES))
    rounded = {float(f"{each:.2g}") for each in quantiles} - {0}
    return iter(sorted(rounded, key=lambda each: abs(each - horizon)))


def _at(answers: Answers, horizon: float) -> Answers:
    outcome = answers.outcome.model_copy(update={"horizon": [horizon]})
    return replace(answers, outcome=outcome, asked=0)
