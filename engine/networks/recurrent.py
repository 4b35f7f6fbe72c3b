"""A long short-term memory cell (Hochreiter and Schmidhuber, 1997)."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from engine.networks.mlp import linear

KEPT_PER_UNIT = 8  # roughly how many numbers a step holds for its backward pass


class Carry(NamedTuple):
    """Holds an LSTM's hidden state and cell state between steps."""

    hidden: Tensor  # [rows, units]
    cell: Tensor


class LSTM(nn.Module):
    """Is an LSTM cell, which is run one step at a time."""

    def __init__(self, inputs: int, units: int, generator: torch.Generator) -> None:
        super().__init__()
        self.units = units
        self.from_input = linear(inputs, 4 * units, generator)
        self.from_hidden = nn.Parameter(linear(units, 4 * units, generator).weight.data / 2)

    def forward(self, inputs: Tensor, carry: Carry | None = None) -> Carry:
        """Take one step on `inputs` [rows, inputs]. With no `carry`, start from zeros."""
        # Laid out as [units, rows], each gate is contiguous, which a small cell needs to be fast.
        gates = self.from_input.bias[:, None].addmm(self.from_input.weight, inputs.T)
        if carry:
            gates = gates.addmm(self.from_hidden, carry.hidden.T)
        opened, candidate = gates.split([3 * self.units, self.units])
        input_gate, forget_gate, output_gate = opened.sigmoid().chunk(3)
        cell = input_gate * candidate.tanh()
        if carry:
            cell = cell.addcmul(forget_gate, carry.cell.T)
        return Carry((output_gate * cell.tanh()).T, cell.T)

    def blank(self, rows: int) -> Carry:
        """Return the all-zero state for `rows` sequences."""
        zeros = self.from_hidden.new_zeros(rows, self.units)
        return Carry(zeros, zeros)


def sequence_lstm(inputs: int, units: int, generator: torch.Generator) -> nn.LSTM:
    """Return PyTorch's LSTM over whole sequences, taking nothing from the global random state."""
    lstm = nn.LSTM(inputs, units, device="meta").to_empty(device="cpu")
    with torch.no_grad():
        for weight in lstm.parameters():
            weight.uniform_(-(units**-0.5), units**-0.5, generator=generator)
    return lstm


def read_masked(lstm: nn.LSTM, inputs: Tensor, mask: Tensor) -> Tensor:
    """Read `inputs` [rows, time, width] where `mask` is true, and return each place's output."""
    # Move the padding to the end, where it cannot affect any real output.
    order = (~mask).byte().argsort(dim=1, stable=True)[..., None]
    packed = inputs.take_along_dim(order, 1).to(next(lstm.parameters()).dtype)
    # Not every processor has an LSTM in bfloat16.
    with torch.autocast("cpu", enabled=False):
        outputs = lstm(packed.transpose(0, 1))[0].transpose(0, 1)
    return outputs.take_along_dim(order.argsort(1), 1)
