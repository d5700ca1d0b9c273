"""Some patients' outcomes, as the answers to one of the outcome's questions."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from hemobench.config.outcome import Outcome, Question
from hemobench.stats.censoring import FollowUp


@dataclass(frozen=True)
class Answers:
    """The series are indexed by row."""

    outcome: Outcome
    value: pd.Series
    """Its place among the outcome's values. In a follow-up, 1 is an event at any time."""
    time: pd.Series | None = None
    asked: int = 0
    """The question that ``y`` and the rest answer."""
    is_competing: pd.Series | None = None
    """Whether ``time`` ended in a competing event. None if the outcome declares none."""
    predictors: pd.DataFrame | None = None
    """What censoring may depend on. It may have further rows."""
    patient_ids: pd.Series | None = None
    """Given with ``predictors``, since a patient's rows are not censored independently."""

    def __getitem__(self, rows: pd.Series | pd.Index | np.ndarray) -> Answers:
        return replace(self, **{name: series.loc[rows] for name, series in self._series.items()})

    @classmethod
    def join(cls, pieces: list[Answers]) -> Answers:
        first = pieces[0]
        joined = {
            name: pd.concat(piece._series[name] for piece in pieces) for name in first._series
        }
        return replace(first, **joined)

    @property
    def _series(self) -> dict[str, pd.Series]:
        fields = {"value": self.value, "time": self.time, "is_competing": self.is_competing}
        return {name: series for name, series in fields.items() if series is not None}

    @property
    def to_each_question(self) -> list[Answers]:
        return [replace(self, asked=place) for place in range(len(self.outcome.questions))]

    @property
    def question(self) -> Question:
        return self.outcome.questions[self.asked]

    @cached_property
    def follow_up(self) -> FollowUp | None:
        """The times to the event, with a model of censoring fitted on these rows alone."""
        if not self._times or self.predictors is None or self.patient_ids is None:
            return self._times
        X, patient_ids = self.predictors.loc[self.value.index], self.patient_ids[self.value.index]
        return self._times.fit_censoring_model(X, patient_ids.to_numpy())

    @cached_property
    def _times(self) -> FollowUp | None:
        if self.time is None or not self.question.horizon:
            return None
        is_competing = None if self.is_competing is None else self.is_competing.to_numpy()
        event = self.value.to_numpy() == 1
        return FollowUp.from_times(self.time.to_numpy(), event, self.question.horizon, is_competing)

    @cached_property
    def y(self) -> pd.Series:
        """1 for yes. A 0 means no only where the answer is ``known``."""
        if self._times:
            return pd.Series(self._times.y, self.value.index)
        return self.value.isin(self.question.yes).astype(int)

    @property
    def known(self) -> pd.Series:
        return pd.Series(self._times.known if self._times else True, self.value.index)

    @property
    def competes_by_horizon(self) -> pd.Series:
        competes = self._times.competes_by_horizon if self._times else False
        return pd.Series(competes, self.value.index)

    def having(self, answer: int) -> pd.Series:
        return self.known & (self.y == answer)

    @property
    def prevalence(self) -> float:
        """The share that answer yes. In a follow-up, that is the cumulative incidence."""
        return float(np.average(self.y, weights=self.follow_up.weights if self.follow_up else None))

    @property
    def strata(self) -> np.ndarray:
        """The same for every question, so that all share their folds."""
        if self.time is None:
            return self.value.to_numpy()
        lost = np.sum([~each.known for each in self.to_each_question], axis=0)
        events = np.sum([each.y for each in self.to_each_question], axis=0)
        return events + lost * (len(self.outcome.horizon) + 1)

    def one_row_of_each(self, patients: pd.Series) -> pd.Index:
        """A patient's first row with their gravest outcome or, of classes, their rarest."""
        in_order, each = patients[self.value.index], self.to_each_question
        if self.outcome.classes:
            priority = -self.value.map(in_order.groupby(self.value).nunique()).to_numpy()
        else:
            priority = 2 * np.sum([one.y for one in each], axis=0) + each[-1].known.to_numpy()
        by_priority = in_order.iloc[np.argsort(-priority, kind="stable")]
        return by_priority.drop_duplicates().index.sort_values()

    def counts(self) -> list[tuple[str, int]]:
        """The last lines of a flow."""
        lines = [("Analysed", len(self.value))]
        if levels := self.outcome.levels:
            sizes = np.bincount(self.value, minlength=len(levels)).tolist()
            return lines + [(f"Of these, {a}", b) for a, b in zip(levels, sizes, strict=True)]
        if self.time is None:
            return [*lines, ("Of these, positive", int(self.y.sum()))]
        for each in self.to_each_question:
            horizon = each.question.name.removeprefix("by ")
            lines.append((f"Of these, an event {each.question.name}", int(each.y.sum())))
            if self.is_competing is not None:
                competing_count = int(each.competes_by_horizon.sum())
                lines.append((f"Of these, a competing event {each.question.name}", competing_count))
            lines.append((f"Of these, censored before {horizon}", int((~each.known).sum())))
        return lines

    def frame(self) -> pd.DataFrame:
        """The first columns of ``cohort.csv``."""
        levels = dict(enumerate(self.outcome.levels))
        columns = {"outcome": self.value.map(levels) if levels else self.value}
        if self.time is not None:
            columns["follow-up"] = self.time
        if self.is_competing is not None:
            columns["competing event"] = self.is_competing.astype(int)
        return pd.DataFrame(columns)
