from hemobench.config.component import Family


class Recommended(Family):
    """The calibrated ensemble. It takes raw values with gaps, so its chain is empty."""

    takes_gaps = True
    takes_follow_up = True

    def called(self, method: str) -> str:
        return "the recommended ensemble"

    def methods(self) -> list[str]:
        return ["recommended"]

    def tunes_threshold(self) -> bool:
        return True

    def described(self) -> str:
        return (
            "The recommended ensemble blended logistic regression, a kernel version of it, extra "
            "trees and gradient boosting on rank-normalised predictors, and was calibrated on "
            "out-of-fold predictions."
        )

    def get_time_to_event_text(self, has_competing_events: bool) -> str:
        model = "Cause-specific ridge Cox models" if has_competing_events else "A ridge Cox model"
        return f"{model} took the place of the plain logistic regression."

    def a_gap_takes(self) -> str:
        return "the middle rank"
