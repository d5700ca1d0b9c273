"""Every figure. A maker takes the study and yields the pictures that apply to it."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from hemobench.reporting.caption import Caption
from hemobench.reporting.core.figures import pictures_of
from hemobench.reporting.figures import audit, cohort, comparators, curves, gap, methods
from hemobench.reporting.labels import full_caption
from hemobench.reporting.questions import of_question
from hemobench.reporting.study import FinishedStudy
from hemobench.reporting.style import Picture, house_style, save
from hemobench.reporting.subject import subject_of


def _of_steps_and_families(study: FinishedStudy) -> Iterator[Picture]:
    for make in study.makers("figures"):
        yield from make(study)


def _main(study: FinishedStudy) -> Iterator[Picture]:
    return pictures_of(subject_of(study))


MAKERS = [
    _main,
    audit.headline,
    audit.chains,
    audit.truth,
    gap.leak_by_leak,
    gap.other_readings,
    methods.intervals,
    curves.roc_by_protocol,
    curves.all_methods,
    comparators.plot_paired_curves,
    curves.other_calibrations,
    methods.importance,
    _of_steps_and_families,
    cohort.distributions,
    cohort.correlations,
    cohort.shift,
]
ONCE = {_main, audit.chains, cohort.correlations, cohort.shift}
"""The rest are drawn for each of the outcome's questions."""


def write_figures(study: FinishedStudy, folder: Path) -> list[Caption]:
    return save_figures(_pictures(study), folder, study.simulated)


def _pictures(study: FinishedStudy) -> Iterator[Picture]:
    for make in MAKERS:
        asked = {"": study} if make in ONCE else study.questions
        for name, each in asked.items():
            for picture in (of_question(one, name, list(asked)) for one in make(each)):
                yield replace(picture, caption=full_caption(study, picture.name, picture.caption))


def save_figures(
    pictures: Iterator[Picture], folder: Path, simulated: bool = False
) -> list[Caption]:
    """Each is drawn as it is asked for, and so in the house style."""
    folder.mkdir(parents=True, exist_ok=True)
    captions = []
    with house_style():
        for picture in pictures:
            save(picture.figure, folder / picture.name, simulated)
            captions.append(Caption(picture.name, picture.section, picture.caption))
    lines = "".join(f"{caption.name}: {caption.caption}\n" for caption in captions)
    (folder / "captions.txt").write_text(lines, encoding="utf-8")
    return captions
