"""A chart with its words, as a page shows it and as a report holds it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from dashboard.figures.style import Figure, stage


@dataclass(frozen=True)
class Table:
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]


@dataclass(frozen=True, kw_only=True)
class Section:
    """Every string is shown as plain text. Only text inside a figure is Plotly's markup."""

    title: str
    text: Sequence[str] = ()
    figure: Figure | None = None
    scene: tuple[str, dict[str, Any]] | None = None  # a live chart's module and data, as mounted
    caption: str = ""
    table: Table | None = None
    method: str = ""

    @property
    def chart(self) -> tuple[str, dict[str, Any]] | None:
        return ("figure", stage(self.figure, self.title)) if self.figure else self.scene
