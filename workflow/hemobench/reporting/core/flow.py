"""The flow diagram."""

from textwrap import fill
from typing import Any

from matplotlib.figure import Figure

from hemobench.data.notes import EXCLUSION
from hemobench.reporting.style import PAPER, WIDTH
from hemobench.wording import capitalised

OF_THESE = "Of these, "
LINE, PADDING, ARROW = 0.165, 0.09, 0.26
"""In inches."""
STEM, STEM_WIDTH, SIDE, LETTERS = 1.85, 3.2, 3.75, 52
BOX: dict[str, Any] = {"facecolor": "white", "edgecolor": PAPER, "linewidth": 0.9}


def flow_caption(flow: list[tuple[str, int]]) -> str:
    has_exclusions = any(step.startswith(EXCLUSION) for step, _ in flow)
    reasons = ", with the reason for each exclusion" * has_exclusions
    return f"The flow from the source to the analysis{reasons}."


def _stages(flow: list[tuple[str, int]]) -> list[tuple[list[str], list[str]]]:
    """Each box on the stem, with who leaves after it."""
    stages: list[tuple[list[str], list[str]]] = []
    for step, count in flow:
        text = capitalised(step.removeprefix(EXCLUSION).removeprefix(OF_THESE))
        if step.startswith(EXCLUSION):
            stages[-1][1].append(fill(f"{text}: {count:,}", LETTERS, subsequent_indent="  "))
        elif step.startswith(OF_THESE):
            stages[-1][0].append(fill(f"{text}: {count:,}", LETTERS - 8))
        else:
            stages.append(([f"{text}: {count:,}"], []))
    return stages


def _height(lines: list[str]) -> float:
    return 2 * PADDING + LINE * sum(1 + line.count("\n") for line in lines)


def flow_figure(flow: list[tuple[str, int]], external: str) -> Figure:
    figure = Figure((WIDTH, 1))
    axes = figure.add_axes((0, 0, 1, 1))
    axes.set_axis_off()

    def box(lines: list[str], left: float, width: float, top: float, is_side: bool) -> None:
        axes.fill_between([left, left + width], top, top + _height(lines), **BOX)
        place = (left + PADDING if is_side else left + width / 2, top + _height(lines) / 2)
        align = "left" if is_side else "center"
        axes.text(*place, "\n".join(lines), ha=align, va="center", linespacing=1.3)

    def arrow(start: tuple[float, float], end: tuple[float, float]) -> None:
        style = {"arrowstyle": "-|>", "color": PAPER, "shrinkA": 0, "shrinkB": 0}
        axes.annotate("", end, start, arrowprops=style)

    top, stages = PADDING, _stages(flow)
    for lines, left_out in stages[:-1]:
        box(lines, STEM - STEM_WIDTH / 2, STEM_WIDTH, top, is_side=False)
        top += _height(lines)
        gap = max(ARROW, _height(["", *left_out]) - 0.15) if left_out else ARROW
        arrow((STEM, top), (STEM, top + gap))
        if left_out:
            middle, side = top + gap / 2, ["Left out", *left_out]
            arrow((STEM, middle), (SIDE, middle))
            box(side, SIDE, WIDTH - SIDE - PADDING, middle - _height(side) / 2, is_side=True)
        top += gap
    last, others = stages[-1][0], [fill(external, LETTERS)] * bool(external)
    box(last, STEM - STEM_WIDTH / 2, STEM_WIDTH, top, is_side=False)
    if others:
        box(others, SIDE, WIDTH - SIDE - PADDING, top + 0.2, is_side=True)
    bottom = top + max(_height(last), _height(others) + 0.2 * len(others)) + 2 * PADDING
    figure.set_figheight(bottom)
    axes.set(xlim=(0, WIDTH), ylim=(bottom, 0))
    return figure
