from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

from pydantic import Field

from hemobench.config.base import Share
from hemobench.config.component import Family
from hemobench.config.tuning import Tuning
from hemobench.registry import CLUSTER_SEARCH_ROWS, KERNEL_ROWS

BASE_LEARNERS = 4
SELECTORS = {"KNE": "KNORA-E", "KNU": "KNORA-U", "DESKNN": "DES-KNN"}


class Variant(NamedTuple):
    selector: str
    k_max: int


class Hmcbcg(Family):
    """The detection paper's pool and selectors."""

    chain: list[str] = Field(["impute", "scale", "resample"])
    k_max: int = Field(5, ge=2, le=20)
    """The most clusters. Every smaller k_max, and bagging alone, is reported too."""
    copies: int = Field(10, ge=1)
    """Bagged copies of each of the four base learners."""
    bag_rows: int | None = Field(None, ge=5)
    """The rows in each bag. By default, as many as the pool is trained on."""
    neighbors: int = Field(7, ge=2)
    """The size of the region of competence."""
    dsel_share: Share = 1 / 3
    """The share of training rows held out as the selection set, DSEL."""
    dsel_overlap: bool = False
    """Whether the pool is trained on DSEL too."""
    tuning: Tuning = Tuning()
    """The GA search for each cluster's SVM."""

    def variants(self) -> dict[str, Variant]:
        return {
            f"{selector}-{f'k{k}' if k > 1 else 'bagging'}": Variant(selector, k)
            for selector in SELECTORS
            for k in range(1, self.k_max + 1)
        }

    def called(self, method: str) -> str:
        selector, k_max = self.variants()[method]
        return f"{SELECTORS[selector]} ({f'k up to {k_max}' if k_max > 1 else 'bagging alone'})"

    def methods(self) -> list[str]:
        return list(self.variants())

    def main_method(self) -> str:
        return f"KNE-k{self.k_max}"

    def featured(self) -> list[str]:
        """Each selector on the whole pool."""
        return [name for name, variant in self.variants().items() if variant.k_max == self.k_max]

    def panel_of(self, method: str) -> str:
        return self.variants()[method].selector

    def against_bagging(self) -> list[tuple[str, str]]:
        variants = self.variants().items()
        return [(name, f"{selector}-bagging") for name, (selector, k) in variants if k > 1]

    def pairs(self, comparators: list[str]) -> list[tuple[str, str]]:
        return [*self.against_bagging(), *product(self.featured(), comparators)]

    def described(self) -> str:
        return (
            f"The hybrid ensemble (HMCBCG) pooled {BASE_LEARNERS * self.copies} bagged classifiers "
            "with a support vector machine (SVM), tuned by a genetic algorithm, for each k-means "
            f"cluster (k from 2 to {self.k_max}). KNORA-E, KNORA-U and DES-KNN selected from it by "
            f"{self.neighbors} neighbours, and a tied vote was negative."
        )

    def limits(self, rows: int) -> Iterator[str]:
        if rows > (most := CLUSTER_SEARCH_ROWS):
            yield f"In HMCBCG, an SVM with over {most:,} rows is tuned on a stratified {most:,}."
        if rows > KERNEL_ROWS:
            yield f"The HMCBCG pool was fitted on a stratified {KERNEL_ROWS:,} training rows."
