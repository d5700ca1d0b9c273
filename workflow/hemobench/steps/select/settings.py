from collections.abc import Iterator
from typing import Any, NamedTuple

from pydantic import Field

from hemobench.config.component import Step
from hemobench.config.tuning import Tuning
from hemobench.registry import KERNEL_ROWS, SEARCH_ROWS
from hemobench.stages.facts import Fact
lazy from hemobench.models.ranked_svc import ForestRanking, Selector
lazy from hemobench.models.tuned_svc import TunedSVC


class RankedFeature(NamedTuple):
    """One feature in one fit. Each of a category's values is ranked on its own."""

    feature: str
    importance: float
    rank: int
    selected: bool


class Select(Step):
    """Feature ranking by a forest, and the choice of how many to keep. The rest are dropped."""

    title = "feature selection"
    minutes = 120
    learns_from_outcome = True

    trees: int = Field(500, ge=1)
    """The forest's size."""
    max_features: int = Field(8, ge=1)
    """The largest subset tried."""
    tuning: Tuning = Tuning()
    """The SMA search that scores each subset."""

    def build(self, seed: int, drop: bool = True) -> Any:
        svc = TunedSVC("sma", **self.tuning.model_dump())
        ranking = ForestRanking(
            svc, trees=self.trees, max_features=self.max_features, random_state=seed
        )
        return Selector(ranking, drop=drop)

    def account(self, fitted: Any) -> list[NamedTuple]:
        ranking, encoder = fitted.ranking_, fitted.encoder_
        ranks = ranking.order_.argsort() + 1
        kept_whole = [source in fitted.columns_ for source in encoder.sources_]
        selected = kept_whole if fitted.drop else ranks <= ranking.size_
        ranked = zip(encoder.names_, ranking.importances_, ranks, selected, strict=True)
        count = len(fitted.columns_) if fitted.drop else ranking.size_
        return [Fact("features selected", count), *(RankedFeature(*each) for each in ranked)]

    def described(self, X: object) -> str:
        return (
            f"feature ranking by a forest of {self.trees} trees, keeping up to "
            f"{self.max_features} features"
        )

    def limits(self, rows: int) -> Iterator[str]:
        if rows > SEARCH_ROWS:
            yield f"How many features to keep was judged on a stratified {SEARCH_ROWS:,} rows."
        if rows > KERNEL_ROWS:
            yield f"Features were ranked on a stratified {KERNEL_ROWS:,} training rows."
