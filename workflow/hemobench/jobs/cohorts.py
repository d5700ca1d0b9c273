"""Building and checking a study's cohort, for the workflow and for ``hemobench check``."""

from collections.abc import Sequence

from hemobench.config.cohort import CohortConfig
from hemobench.config.study import Demands, Study
from hemobench.data.cohort import Cohort, build_cohort
from hemobench.data.loading import load_tables
from hemobench.data.rows import origins_of, with_subgroups
from hemobench.data.table import Table
from hemobench.stages.feasibility import check_feasible


def checked_cohort(tables: list[Table], config: CohortConfig, demands: Demands) -> Cohort:
    cohort = build_cohort(tables, config)
    check_feasible(cohort, demands)
    return cohort


def examine(study: Study, downloads: Sequence[str] = ()) -> Cohort:
    """Refuse all that a run's first jobs would refuse, and write nothing."""
    tables = load_tables(study.cohort, downloads)
    cohort = checked_cohort(tables, study.cohort, study.demands)
    with_subgroups(
        origins_of(tables, cohort, study.cohort), lambda: tables[0], cohort, study.subgroup_cuts
    )
    for family in study.families_as_varied:
        if trial := family.module("trial"):
            trial.try_out(family, cohort, study.draw)
    return cohort
