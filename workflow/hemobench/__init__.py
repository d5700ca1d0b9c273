"""Classify patients from blood tests, and see how much of a result survives honest evaluation."""

from pkgutil import resolve_name
from typing import Any

__version__ = "0.3.0"

_PUBLIC = {
    "read_table": "hemobench.data.frames",
    "TunedSVC": "hemobench.models.tuned_svc",
    "HMCBCGClassifier": "hemobench.models.hmcbcg",
    "RankedSVC": "hemobench.models.ranked_svc",
    "RecommendedClassifier": "hemobench.models.recommended",
}
__all__ = list(_PUBLIC)


def __getattr__(name: str) -> Any:
    """Import on first use: scikit-learn takes a second, and most commands don't need it."""
    if name not in _PUBLIC:
        raise AttributeError(f"module 'hemobench' has no attribute {name!r}")
    return resolve_name(f"{_PUBLIC[name]}:{name}")
