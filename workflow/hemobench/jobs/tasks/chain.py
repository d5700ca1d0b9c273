from hemobench.config.stage import DrawStage, SplitStage, StepStage
from hemobench.files import read_item, read_items, write_items
from hemobench.jobs.job import Job
from hemobench.stages import splitting
from hemobench.stages.steps import run_step


def draw(job: Job) -> None:
    parts = splitting.draw(read_item(job.input.cohort), DrawStage(**job.params.stage))
    write_items(job.output.parts, parts)


def split(job: Job) -> None:
    parts = splitting.split(read_items(job.input.parts), SplitStage(**job.params.stage))
    write_items(job.output.parts, parts)


def step(job: Job) -> None:
    parts = run_step(read_items(job.input.parts), StepStage(**job.params.stage))
    write_items(job.output.parts, parts)
