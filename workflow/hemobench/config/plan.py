"""From a study to its stages. A protocol is a path, with the split somewhere along it.

    repeats-0-9/STEP/STEP/split-5-fold/FAMILY      published
    repeats-0-9/split-5-fold/STEP/STEP/FAMILY      leak_free

Each folder is made from its parent by one rule, so a prefix that paths share is computed once.
"""

import hashlib
import re
from dataclasses import dataclass

from hemobench.config.component import BaseFamily, Step
from hemobench.config.protocol import EXTERNAL, HONEST
from hemobench.config.stage import (
    ComponentStage,
    DrawStage,
    FitStage,
    SplitStage,
    Stage,
    StepStage,
)
from hemobench.config.study import Study

FINAL = "final"
"""The folder in which models are fitted on the whole cohort."""
DECLARED = "declared-"
"""What begins the name of a pipeline's folders."""


@dataclass(frozen=True)
class Run:
    """One family's fits for some repeats of a scheme under a protocol."""

    protocol: str
    scheme: str
    family: str
    folder: str


class Plan:
    """Every stage folder of a study, with the settings that its job depends on."""

    def __init__(self, study: Study, seed: int) -> None:
        self.study, self.seed = study, seed
        self.stages: dict[str, Stage] = {}
        self.runs = [run for protocol in study.all_protocols for run in self._runs(protocol)]
        self.finals = self._finals()

    @property
    def headline_runs(self) -> list[Run]:
        key = (HONEST, self.study.main_scheme, self.study.headline_family)
        return [run for run in self.runs if (run.protocol, run.scheme, run.family) == key]

    def _runs(self, protocol: str) -> list[Run]:
        study, runs = self.study, []
        families = study.changed_by(protocol).all_families
        for scheme in study.schemes_of(protocol):
            for name in (name for name in families if study.runs(name, protocol, scheme)):
                for start in self._draws(protocol, scheme, families[name]):
                    prepared = self._chain(start, protocol, scheme, name)
                    usual = self._fit(name, study.all_families[name])
                    fitted = self._add_variant(
                        prepared, name, self._fit(name, families[name]), usual
                    )
                    runs.append(Run(protocol, scheme, name, fitted))
        return runs

    def _finals(self) -> dict[str, str]:
        """For each family with a method to save or to print, the folder of its last fit."""
        study, finals = self.study, {}
        start = self._add("", FINAL, DrawStage(repeats=[0]))
        for name, family in study.all_families.items():
            wanted = [each for each in family.methods() if each in (*study.saved, study.equation)]
            if wanted:
                prepared = self._chain(start, HONEST, None, name)
                fit = self._fit(name, family.only(wanted))
                finals[name] = self._add_variant(prepared, name, fit, fit)
        return finals

    def _draws(self, protocol: str, scheme: str, family: BaseFamily) -> list[str]:
        study, how = self.study, self.study.all_protocols[protocol]
        if scheme == EXTERNAL and not study.draw:
            return [self._add("", EXTERNAL, DrawStage(repeats=[0], external=True))]
        stage = DrawStage(
            repeats=[],
            shuffle=how.shuffle,
            sample=study.draw,
            most_patients=how.patients,
            late_columns=how.after_outcome and bool(family.uses(study.cohort.late_columns)),
            ignore_patients=how.ignore_patients and not family.is_fixed(),
        )
        repeats, size = range(study.repeats_of(protocol, scheme)), study.repeats_per_job
        batches = (list(repeats[first : first + size]) for first in repeats[::size])
        stages = (stage.model_copy(update={"repeats": batch}) for batch in batches)
        return [self._add("", _draw_folder(each), each) for each in stages]

    def _chain(self, folder: str, protocol: str, scheme: str | None, family: str) -> str:
        """Add a family's steps, and the split among them. Return the last folder."""
        how, settings = self.study.all_protocols[protocol], self.study.changed_by(protocol)
        chosen = settings.all_families[family]
        before, after = chosen.around_split(settings.steps, how.split_after, how.tune_before_split)
        folder = self._steps(folder, before, family)
        if scheme and scheme != EXTERNAL:
            folder = self._add(folder, f"split-{scheme}", SplitStage(scheme=scheme))
        return self._steps(folder, after, family)

    def _steps(self, folder: str, steps: dict[str, Step], family: str) -> str:
        for name, step in steps.items():
            options = self.study.all_families[family].step_options(name)
            is_shared = not self.study.is_declared(family)
            usual = StepStage.of(name, self.study.steps[name]) if is_shared else None
            folder = self._add_variant(
                folder, family, StepStage.of(name, step, options=options), usual
            )
        return folder

    def _fit(self, name: str, family: BaseFamily) -> FitStage:
        sensitivity = self.study.sensitivity if family.tunes_threshold() else None
        return FitStage.of(name, family, sensitivity=sensitivity)

    def _add_variant(
        self, parent: str, family: str, stage: ComponentStage, usual: Stage | None
    ) -> str:
        """Settings other than the study's own get a folder of their own, as a pipeline's all do."""
        digest = hashlib.sha256(stage.model_dump_json().encode()).hexdigest()[:6]
        if self.study.is_declared(family):
            plain = "".join(re.findall("[A-Za-z0-9]", stage.name))[:20]
            return self._add(parent, f"{DECLARED}{plain}-{digest}", stage)
        return self._add(parent, stage.name if stage == usual else f"{stage.name}-{digest}", stage)

    def _add(self, parent: str, name: str, stage: Stage) -> str:
        folder = f"{parent}/{name}".lstrip("/")
        self.stages[folder] = stage.model_copy(update={"seed": self.seed})
        return folder


def _draw_folder(stage: DrawStage) -> str:
    marks = {
        f"-of-{stage.most_patients}": stage.most_patients,
        "-with-late-columns": stage.late_columns,
        "-by-row": stage.ignore_patients,
    }
    batch = f"{'shuffles' if stage.shuffle else 'repeats'}-{stage.repeats[0]}-{stage.repeats[-1]}"
    return batch + "".join(mark for mark, applies in marks.items() if applies)
