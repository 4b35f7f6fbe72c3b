"""A controller with an external memory and least-recently-used access (Santoro et al., 2016)."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from engine.networks.mlp import linear
from engine.networks.recurrent import LSTM, Carry

DECAY = 0.95  # of a slot's usage at each step
SOFTENING = 0.1  # added to a slot's squared length, so that a nearly empty slot matches no key


class State(NamedTuple):
    """Holds the controller's state, the memory and the last read, with a row for each sequence."""

    carry: Carry
    memory: Tensor  # [rows, slots, width + tags]
    usage: Tensor  # [rows, slots]
    reading: Tensor  # [rows, heads, slots]: the weights of the last read
    recalled: Tensor  # [rows, heads, width + tags]


class ExternalMemory(nn.Module):
    """Is an LSTM controller with a memory that it reads by content and writes by usage.

    A write goes to a blend of the least-used slot and the slots last read. It may carry a tag,
    which is read back with it and which the controller never sees.
    """

    def __init__(
        self,
        inputs: int,
        labels: int,
        *,
        units: int,
        slots: int,
        width: int,
        heads: int,
        generator: torch.Generator,
    ) -> None:
        super().__init__()
        self.slots, self.width, self.heads = slots, width, heads
        self.outputs = units + heads * width
        self.controller = LSTM(inputs + labels + heads * width, units, generator)
        self.key, self.content = (linear(units, heads * width, generator) for _ in range(2))
        self.gate = linear(units, heads, generator)
        self._start_as_delay_line(inputs, labels)

    @torch.no_grad()
    def _start_as_delay_line(self, inputs: int, labels: int) -> None:
        """Initialise the controller to store each input when its label arrives, one step later.

        Half the units see the input and make the key. The others see those units one step later,
        with the label, and make what is written. Finding this by gradient descent takes hours.
        """
        controller, half = self.controller, self.controller.units // 2
        now, later = slice(half), slice(half, 2 * half)
        given, recurrent, biases = (
            tensor.unflatten(0, (4, -1))
            for tensor in (
                controller.from_input.weight,
                controller.from_hidden,
                controller.from_input.bias,
            )
        )
        wired = given[3].clone()
        for weights in (given, recurrent, biases):
            weights.mul_(0.05)
        biases[:3] += biases.new_tensor([[2], [-3], [2]])  # the input, forget and output gates
        given[3, now, :inputs] = wired[now, :inputs]
        given[3, later, inputs : inputs + labels] = wired[later, inputs : inputs + labels]
        recurrent[3, later, now] = 1.5 * torch.eye(half)
        self.key.weight[:, later] = self.content.weight[:, now] = 0
        self.content.weight[:, later] = self.key.weight[:, now].mul_(2)
        self.gate.bias.fill_(-3)

    def start(self, rows: int, tags: int) -> State:
        """Return an empty state for `rows` sequences, with `tags` extra columns in each slot."""
        zeros, width = self.gate.bias.new_zeros, self.width + tags
        # A slight ramp breaks ties over which of the empty slots is least used.
        usage = torch.linspace(0, 1e-2, self.slots, device=self.gate.bias.device) + zeros(rows, 1)
        return State(
            self.controller.blank(rows),
            zeros(rows, self.slots, width),
            usage,
            zeros(rows, self.heads, self.slots),
            zeros(rows, self.heads, width),
        )

    def forward(self, state: State, inputs: Tensor, tag: Tensor, strength: Tensor) -> State:
        """Step the controller, write to the memory, then read from it.

        `strength` multiplies the cosines before their softmax.
        """
        carry = self.controller(torch.cat([inputs, self._recalled(state)], 1), state.carry)
        keys, contents = (
            layer(carry.hidden).tanh().unflatten(1, (self.heads, -1))
            for layer in (self.key, self.content)
        )
        least = state.usage.topk(self.heads, largest=False).indices
        spare = torch.zeros_like(state.reading).scatter(2, least[..., None], 1)
        writing = spare + self.gate(carry.hidden).sigmoid()[..., None] * (state.reading - spare)
        contents = torch.cat([contents, tag[:, None].expand(-1, self.heads, -1)], 2)
        memory = (state.memory * (1 - spare.sum(1))[..., None]).baddbmm(writing.mT, contents)
        stored = memory[..., : self.width]
        inverse_lengths = ((stored * stored).sum(2) + SOFTENING).rsqrt()[:, None]
        reading = (strength * normalize(keys, dim=2) @ stored.mT * inverse_lengths).softmax(2)
        usage = DECAY * state.usage + (reading + writing).detach().sum(1)
        return State(carry, memory, usage, reading, reading @ memory)

    def features(self, state: State) -> Tensor:
        """Return a classifier's input, the hidden state and the last read: [rows, outputs]."""
        return torch.cat([state.carry.hidden, self._recalled(state)], 1)

    def _recalled(self, state: State) -> Tensor:
        return state.recalled[..., : self.width].flatten(1)
