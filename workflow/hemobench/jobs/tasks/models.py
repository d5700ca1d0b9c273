from collections.abc import Iterator

from hemobench.config.stage import FitStage
from hemobench.files import read_item, read_items, write_item, write_items
from hemobench.jobs.job import Job
from hemobench.stages.fitting import FittedFamily, fit_family
from hemobench.stages.importance import permutation_importance
from hemobench.stages.parts import Part
from hemobench.stages.scored import ScoredSplits
from hemobench.stages.scoring import score_part
lazy from hemobench.saved.saving import save_models


def build_pool(job: Job) -> None:
    parts, stage = read_items(job.input.parts), FitStage(**job.params.stage)
    write_items(job.output.fits, (fit_family(part, stage) for part in parts))


def evaluate(job: Job) -> None:
    parts, fits = read_items(job.input.parts), read_items(job.input.fits)
    write_item(job.output.scored, ScoredSplits.join(map(score_part, parts, fits, strict=True)))


def importance(job: Job) -> None:
    features = list(read_item(job.input.cohort).X)
    drops = permutation_importance(_fitted(job), job.params.method, features, job.params.seed)
    write_item(job.output.drops, drops)


def save(job: Job) -> None:
    cohort, given = read_item(job.input.cohort), job.params
    listing = save_models(
        _fitted(job), given.methods, given.equation, cohort, job.output.folder, given.declared
    )
    write_item(job.output.listing, listing)


def _fitted(job: Job) -> Iterator[tuple[Part, FittedFamily]]:
    return zip(read_items(*job.input.parts), read_items(*job.input.fits), strict=True)
