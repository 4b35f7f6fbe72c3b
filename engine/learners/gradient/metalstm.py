"""The meta-learner LSTM, whose cell state is the weights of the network that it trains."""

from collections.abc import Iterator

import torch
from pydantic import Field
from torch import Tensor, nn

from engine.learners.base import About
from engine.learners.gradient.base import GradientLearner
from engine.learners.gradient.coordinates import flat, magnitude_and_sign, shaped
from engine.learners.gradient.descent import Rule
from engine.learners.gradient.heads import head_of, head_path
from engine.learners.gradient.laplace import LAPLACE
from engine.learners.gradient.options import GradientOptions
from engine.networks.base import Weights
from engine.networks.recurrent import KEPT_PER_UNIT, LSTM, Carry
from engine.settings import unset
from engine.tasks.episode import Examples
from engine.tasks.family import Family

# The gates' initial biases, which make the rule start out close to plain gradient descent.
FORGET_BIAS, INPUT_BIAS = 6.0, -4.5


class MetaLSTMOptions(GradientOptions):
    """Adds the size of the LSTM, and the choice to adapt only the head."""

    units: int = Field(6, ge=1, le=20, description="Size of the LSTM that reads loss and gradient")
    head_only: bool = Field(False, exclude_if=unset, description="Leave a Conv4's body as it is")


class MetaLSTM(GradientLearner):
    """Treats gradient descent as an LSTM's cell update, and learns its initial weights and gates.

    At each step, every weight has a forget gate, which shrinks it, and an input gate, which scales
    its gradient.
    """

    Options = MetaLSTMOptions
    options: MetaLSTMOptions
    bulky = True
    about = About(
        name="meta-lstm",
        title="Meta-learner LSTM",
        group="Optimisation",
        paper="Ravi and Larochelle (2017), Optimization as a Model for Few-Shot Learning",
        idea="Reads gradient descent as an LSTM's update, and learns its start and its gates.",
        rule=r"\phi \leftarrow f_t \odot \phi - i_t \odot \nabla_\phi L^{\text{support}}(\phi)",
        use_when="The best step size differs between weights and changes as learning goes on.",
        step="one gated gradient step on the support set",
        kinds=("curve", "image"),
        uncertainty=LAPLACE,
        colour="#E0524D",
        dash="longdash",
    )

    def __init__(
        self, family: Family, options: MetaLSTMOptions, generator: torch.Generator
    ) -> None:
        super().__init__(family, options, generator)
        self.head_only = options.head_only and self.network.blank_head
        if self.head_only:
            self.network.requires_grad_(False)
        self.reader = LSTM(4, options.units, generator)
        if not self.head_only:
            self.kept_per_weight = KEPT_PER_UNIT * options.units
        # Each has a row for the forget gate and one for the input gate. A gate is computed from the
        # reader's output, the weight, the gate's own last value and a bias.
        self.from_reader = nn.Parameter(0.01 * torch.randn(2, options.units, generator=generator))
        self.from_weight, self.from_itself = (nn.Parameter(torch.zeros(2, 1)) for _ in range(2))
        self.bias = nn.Parameter(torch.tensor([[FORGET_BIAS], [INPUT_BIAS]]))

    def path(self, start: Weights, support: Examples, steps: int) -> Iterator[Weights]:
        yield start
        if self.head_only:
            yield from head_path(self, start, support, steps)
        else:  # the forget gates move the body too, even where its gradient is zero
            rule = self.rule(self.rates_on(support))
            yield from self.descent(self.objective(support), start, rule, steps)

    def adapting(self, weights: Weights) -> Weights:
        return head_of(weights) if self.head_only else weights

    @property
    def departures(self) -> list[str]:
        return super().departures + ["steps on the head alone"] * self.head_only

    def rule(self, rates: Weights) -> Rule:
        carry: Carry | None = None
        gates = self.bias.sigmoid()
        # Divide by the input gate's initial value, so that training starts at the given step size.
        rates = {name: rate * (1 + torch.e**-INPUT_BIAS) for name, rate in rates.items()}

        def update(weights: Weights, loss: Tensor, grads: Weights) -> Weights:
            nonlocal carry, gates
            grad = flat(grads)
            losses = [part[:, None].expand_as(grad) for part in magnitude_and_sign(loss)]
            carry = self.reader(torch.stack(magnitude_and_sign(grad) + losses).flatten(1).T, carry)
            own = self.bias + self.from_itself * gates + self.from_weight * flat(weights).flatten()
            # Added separately: a fused product would be in bfloat16, too coarse for a gate near 1.
            gates = (own + self.from_reader @ carry.hidden.T).sigmoid()
            forget_gate, input_gate = (shaped(gate, weights) for gate in gates)
            return {
                name: (1 - forget_gate[name]) * value + rates[name] * input_gate[name] * grads[name]
                for name, value in weights.items()
            }

        return update
