from pydantic import Field

from hemobench.config.component import Family

METHOD = "Cox"


class Cox(Family):
    """Cox regression, for a follow-up alone."""

    takes_follow_up = True
    needs_follow_up = True

    chain: list[str] = Field(["impute", "scale"])
    penalty: float = Field(1, gt=0)
    """The ridge penalty: one over the prior variance of a log hazard ratio."""

    def called(self, method: str) -> str:
        return "Cox regression"

    def methods(self) -> list[str]:
        return [METHOD]

    def tunes_threshold(self) -> bool:
        return True

    def comparators(self) -> list[str]:
        return [METHOD]

    def featured(self) -> list[str]:
        return [METHOD]

    def described(self) -> str:
        return (
            "Cox regression was fitted on the whole follow-up, with a ridge penalty of "
            f"{self.penalty:g} and Efron's method for ties."
        )

    def get_time_to_event_text(self, has_competing_events: bool) -> str:
        if not has_competing_events:
            return ""
        return "Cause-specific models of both events were combined into a cumulative incidence."
