"""How the numbers that learners see relate to the columns of a user's table."""

from typing import Self

import numpy as np
from pydantic import Field, field_validator

from engine.settings import Settings

FARTHEST = 1e6  # from a column's centre, in its standard deviations


class Column(Settings):
    """Describes a column's standardisation: learners see (value - centre) / scale.

    A date's value is its days since 1970.
    """

    name: str
    date: bool = False
    centre: float = 0.0
    scale: float = Field(1.0, gt=0)

    @classmethod
    def fitted(cls, name: str, values: np.ndarray, date: bool = False) -> Self:
        """Build a column with the mean and standard deviation of `values` (scale 1 if constant)."""
        scale = (np.ptp(values) and values.std()) or 1.0
        return cls(name=name, date=date, centre=float(values.mean()), scale=float(scale))

    def scaled(self, values: np.ndarray) -> np.ndarray:
        """Convert the user's values to the standardised ones that learners see."""
        return (values - self.centre) / self.scale

    def restored(self, values: np.ndarray) -> np.ndarray:
        """Convert standardised values back to the user's units."""
        return values * self.scale + self.centre


class TableDescription(Settings):
    """Holds all that a stored model keeps of its table, which is no row and no task's name."""

    inputs: tuple[Column, ...] = Field(min_length=1)
    target: Column
    x_range: tuple[float, float]  # of the first input, scaled
    y_range: tuple[float, float]
    forecast: bool = False  # the support set is a task's earliest rows

    @field_validator("x_range", "y_range")
    @classmethod
    def _rising(cls, ends: tuple[float, float]) -> tuple[float, float]:
        if not -FARTHEST <= ends[0] < ends[1] <= FARTHEST:
            raise ValueError(f"it must rise from low to high within ±{FARTHEST:,.0f}")
        return ends
