"""The settings that every gradient learner has."""

from pydantic import Field

from engine.networks.choice import NetworkSettings
from engine.networks.mlp import MLPSettings
from engine.settings import Settings, unset

EXTRA_INPUTS = "extra inputs that adapt"


class GradientOptions(Settings):
    """Holds a gradient learner's network and the settings of its inner loop."""

    network: NetworkSettings = MLPSettings()
    steps: int = Field(5, ge=1, le=20, description="Inner steps during training")
    test_steps: int = Field(10, ge=1, le=100, description="Steps when none are asked for")
    step_size: float = Field(0.002, gt=0, le=100, description="Inner step size, or where it starts")
    learn_step_sizes: bool = Field(True, description="Learn a step size for each layer")
    safety_net: bool = Field(True, description="After training, halve steps that would diverge")
    line_search: bool = Field(
        False, description="Cut back every step that overshoots, which the papers do not do"
    )
    first_step_size: float | None = Field(
        None, gt=0, le=100, exclude_if=unset, description="For the step from a head of zeros"
    )

    def departures(self) -> list[str]:
        """List the settings in use that make a learner adapt otherwise than in its paper."""
        extra = bool(getattr(self.network, "context", 0))
        return ["a line search"] * self.line_search + [EXTRA_INPUTS] * extra
