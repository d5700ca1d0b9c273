"""The cohort's size against Riley's minimum."""

from math import ceil, exp, log
from typing import NamedTuple

from hemobench.data.cohort import Cohort

SHRINKAGE = 0.9
EXPLAINED = 0.15
"""Riley's suggestion where no earlier model gives an R²: 15% of the most that is possible."""


class SampleSize(NamedTuple):
    rows: int
    patients: int
    events: int
    """Patients who had one."""
    parameters: int
    minimum: int
    """Riley's, in patients."""


def riley_minimum(parameters: int, prevalence: float, r_squared: float | None = None) -> int:
    """The fewest patients for a binary model (Riley et al. 2019, doi:10.1002/sim.7992).

    The largest of three sizes: for a shrinkage of 0.9, for an optimism of 0.05 in Nagelkerke's
    R², and for the overall risk within 0.05. ``r_squared`` is Cox and Snell's.
    """
    most = 1 - exp(2 * (prevalence * log(prevalence) + (1 - prevalence) * log(1 - prevalence)))
    r_squared = r_squared or EXPLAINED * most
    shrinkages = (SHRINKAGE, r_squared / (r_squared + 0.05 * most))
    sizes = [parameters / ((s - 1) * log(1 - r_squared / s)) for s in shrinkages]
    return ceil(max(*sizes, (1.96 / 0.05) ** 2 * prevalence * (1 - prevalence)))


def sample_size(cohort: Cohort) -> SampleSize:
    answers, patients = cohort.answers[cohort.in_main_file], cohort.groups[cohort.in_main_file]
    parameters = sum(max(1, len(each or ()) - 1) for each in cohort.dictionary.levels.values())
    minimum = riley_minimum(parameters, answers.prevalence)
    events = patients[answers.y == 1].nunique()
    return SampleSize(len(patients), patients.nunique(), events, parameters, minimum)


def largest_minimum(cohort: Cohort) -> SampleSize:
    """Of the question that needs the most patients."""
    sizes = (sample_size(cohort.asking(place)) for place in range(len(cohort.outcome.questions)))
    return max(sizes, key=lambda each: each.minimum)
