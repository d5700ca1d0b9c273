from typing import Any, Literal

from hemobench.config.component import Step
lazy from hemobench.models.preprocessing import Scaler


class Scale(Step):
    """Scaling of the numeric features."""

    title = "scaling"
    takes_gaps = True

    kind: Literal["standard", "range"] = "standard"
    """To mean 0 and SD 1, or to the range -1 to 1."""

    def build(self, seed: int) -> Any:
        return Scaler(self.kind)

    def described(self, X: object) -> str:
        return "standardisation" if self.kind == "standard" else "scaling to [-1, 1]"
