from collections.abc import Iterator

from hemobench.evaluation.metrics import AUC
from hemobench.families.panel.settings import METHOD, Panel
from hemobench.families.panel.tables import chosen_in_splits, curve_frame, final_panel
from hemobench.reporting.core.sentences import paragraph
from hemobench.reporting.display import in_words
from hemobench.reporting.study import FinishedStudy
from hemobench.wording import all_named


def smallest_panel(study: FinishedStudy) -> Iterator[str]:
    if len(curve := curve_frame(study)) < 2:
        return
    settings, final, ours = study.family(Panel), final_panel(study), study.estimate(AUC, METHOD)
    sizes = chosen_in_splits(study)["tests"]
    text = (
        f"In each split we sought the smallest panel that kept the AUC within {settings.margin:g} "
        f"of that with all {curve['tests'].iloc[-1]} candidates. Its median size was "
        f"{sizes.median():g} (from {sizes.min()} to {sizes.max()}). In held-out patients its AUC "
        f"was {in_words(ours)}, against {curve['AUC'].iloc[-1]:.2f} with every candidate."
    )
    if curve["AUC"].iloc[-1] - ours.mean > settings.margin:
        text += " That is a larger loss than was allowed in training."
    text = paragraph([text], "figure-panel_curve", "table-panel_tests")
    text += f" Chosen on all the patients, it is {all_named(final['test']) or 'no test'}"
    text += f", beside {all_named(settings.always)}" if settings.always else ""
    text += f", at a cost of {final['cost'].sum():g}." if settings.costs else "."
    yield text + " It can't be told from guessing, so those names mean little." * (
        not ours.ci_low > 0.5
    )


MAKERS = [smallest_panel]
