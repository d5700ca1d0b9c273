from collections.abc import Iterator

from matplotlib.ticker import MaxNLocator

from hemobench.evaluation.metrics import AUC
from hemobench.families.panel.settings import METHOD, Panel
from hemobench.families.panel.tables import chosen_in_splits, curve_frame
from hemobench.reporting.colours import method_colour
from hemobench.reporting.study import FinishedStudy
from hemobench.reporting.style import PAPER, Picture, legend_above, panels


def curve(study: FinishedStudy) -> Iterator[Picture]:
    if len(frame := curve_frame(study)) < 2:
        return
    settings, whole = study.family(Panel), frame["AUC"].iloc[-1]
    across = "cost" if settings.costs else "tests"
    frame = frame if settings.always else frame.iloc[1:]
    figure, ((axes,),) = panels(3.2)
    band = ((whole + frame[f"against all {end}"]).clip(0, 1) for end in ("low", "high"))
    axes.fill_between(frame[across], *band, color=PAPER, alpha=0.15, linewidth=0)
    axes.plot(
        frame[across], frame["AUC"], "o-", color=PAPER, markersize=3, label="the first few tests"
    )
    axes.axhline(whole - settings.margin, color=PAPER, linestyle="--", label="all, less the margin")
    axes.axhline(0.5, color="black", linestyle=":", linewidth=0.8, label="guessing")
    size, (mean, _, low, high) = chosen_in_splits(study)[across].mean(), study.estimate(AUC, METHOD)
    axes.plot([size, size], [low, high], color=method_colour(study, METHOD))
    axes.plot(
        size, mean, "D", color=method_colour(study, METHOD), label="the size chosen in each split"
    )
    beside = f", beside {', '.join(settings.always)}" if 0 < len(settings.always) < 4 else ""
    axes.set(
        xlabel=("mean cost" if settings.costs else "number of tests") + beside,
        ylabel="held-out AUC",
    )
    axes.xaxis.set_major_locator(MaxNLocator(integer=not settings.costs))
    legend_above(figure, axes)
    caption = (
        "AUC as tests are added. The band is a 95% confidence interval for the difference from all "
        "the tests. The diamond is the result to report, with its own interval."
    )
    yield Picture("panel_curve", "clinical", caption, figure)


MAKERS = [curve]
