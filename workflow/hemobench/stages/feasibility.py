"""Whether a cohort can support what a study asks of it. This is settled before any fitting."""

from dataclasses import replace

from hemobench.config.study import Demands, Draw
from hemobench.data.answers import Answers
from hemobench.data.cohort import Cohort
from hemobench.data.enough import FEWEST, require_enough
from hemobench.errors import InputError, nearest


def check_feasible(cohort: Cohort, demands: Demands) -> None:
    folds, answers = demands.folds, _as_configured(cohort)
    minimum = max(FEWEST, folds)
    why = f" for {folds} folds" if folds >= FEWEST else ""
    require_enough(answers[cohort.in_main_file], cohort.groups, minimum, why)
    if demands.draw:
        _check_draw(cohort, demands.draw, minimum)
    if cohort.external.any():
        _check_external(cohort)
    for name, key in demands.features.items():
        if name not in (*cohort.X, *cohort.late):
            reason = cohort.left_out.get(name)
            hint = f"It {reason}." if reason else nearest(name, [*cohort.X, *cohort.late])
            raise InputError(f"'{key}' lists '{name}', which is no feature. {hint}")


def _as_configured(cohort: Cohort) -> Answers:
    return replace(cohort.answers, outcome=cohort.private_outcome)


def _check_draw(cohort: Cohort, draw: Draw, minimum: int) -> None:
    for side, label in (("positive", 1), ("negative", 0)):
        count, drawn = cohort.groups[cohort.y == label].nunique(), getattr(draw, side)
        if not minimum <= drawn < count:
            raise InputError(
                f"'draw' takes {drawn} {side} patients. Take {minimum} to {count - 1}."
            )


def _check_external(cohort: Cohort) -> None:
    """A horizon that the external patients don't reach would give results that only look right."""
    sides = {"Without the external rows, there are too few to train on.": ~cohort.external}
    if cohort.outcome.horizon:
        sides["The external patients can't test this horizon."] = cohort.unseen
    for about, rows in sides.items():
        try:
            require_enough(_as_configured(cohort)[rows], cohort.groups, FEWEST)
        except InputError as error:
            raise InputError(f"{about} {error}") from None
