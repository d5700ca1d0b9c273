"""One style for every figure."""

from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from hemobench.reporting.caption import Caption
from hemobench.reporting.fonts import font_families

PAPER = "#555555"
OUTCOME_COLOURS = ("#999999", "#6A3D9A")
"""Of patients without the outcome, and with it."""
GUIDE: dict[str, Any] = {"color": PAPER, "linestyle": ":", "linewidth": 0.8}
DPI = 300
WIDTH = 7.5
WHITE_BOX = {"facecolor": "white", "edgecolor": "none", "pad": 1}
MOST_FEATURES = 30
"""A figure with a mark for each feature shows at most this many."""


@dataclass(frozen=True)
class Picture(Caption):
    figure: Figure


def house_style() -> AbstractContextManager:
    style: Any = {
        "font.family": font_families(),
        "font.size": 8.5,
        "text.parse_math": False,  # A header such as $x_1$ is text.
        "axes.titlesize": 9,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "legend.frameon": False,
        "legend.fontsize": 7.5,
        "lines.linewidth": 1.3,
        "pdf.fonttype": 42,
        "figure.dpi": DPI,
    }
    return mpl.rc_context(style)


def panels(height: float, rows: int = 1, columns: int = 1, **shared: Any) -> tuple[Figure, Any]:
    """A figure, and its axes as a two-dimensional array."""
    figure = Figure((WIDTH, height), layout="constrained")
    return figure, figure.subplots(rows, columns, squeeze=False, **shared)


def rows_of(labels: list[str], columns: int = 1, **shared: Any) -> tuple[Figure, Any]:
    """A row of panels whose vertical axis lists the labels from the top down."""
    figure, axes = panels(0.9 + 0.22 * len(labels), 1, columns, sharey=True, **shared)
    axes[0, 0].set_yticks(range(len(labels)), [short(label) for label in labels])
    axes[0, 0].set_ylim(len(labels) - 0.4, -0.6)
    return figure, axes[0]


def short(label: str, most: int = 42) -> str:
    return label if len(label) <= most else label[: most - 1] + "…"


def legend_above(figure: Figure, axes: Axes) -> None:
    handles, labels = axes.get_legend_handles_labels()
    columns = max(1, min(len(labels), 120 // (8 + max(map(len, labels), default=0))))
    figure.legend(handles, labels, loc="outside upper center", ncols=columns)


def mark_chance(axes: Axes, value: float, row: int) -> None:
    style: Any = {"color": "black", "linestyle": ":", "linewidth": 0.8, "label": "guessing"}
    axes.plot([value, value], [row - 0.5, row + 0.5], **style)


def offsets(count: int, room: float = 0.7) -> np.ndarray:
    """Where each of several marks stands about its tick."""
    return (np.arange(count) - (count - 1) / 2) * room / count


def save(figure: Figure, stem: Path, simulated: bool) -> None:
    if simulated:
        figure.supxlabel("Simulated data", fontsize=7, color=PAPER, x=0.99, ha="right")
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    figure.set_layout_engine("none")  # Both files then share one layout pass.
    picture = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
    picture.save(f"{stem}.png", dpi=(DPI, DPI), compress_level=3)
    figure.savefig(f"{stem}.pdf", metadata={"CreationDate": None})
