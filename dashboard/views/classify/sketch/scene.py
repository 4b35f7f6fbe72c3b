"""Everything that the Sketch view shows."""

from collections.abc import Mapping
from functools import cache
from typing import Annotated, Any, Self

import numpy as np
from pydantic import BeforeValidator, Field, model_validator

from dashboard.live.learners import Name
from dashboard.views.classify.scenes import ImageScene
from dashboard.views.classify.sketch.drawings import Drawing, on_pad
from engine.data.alphabets import invent_alphabet, write_by_hand
from engine.data.sketches import centred
from engine.errors import FewsightError
from engine.tasks.images import OMNIGLOT

MOST_SYMBOLS = 10
MOST_EXAMPLES = 3
MOST_INK = 12_000  # points in all drawings together, so that the link stays under 33 kB

Symbol = Annotated[
    tuple[Drawing, ...],
    Field(min_length=1, max_length=MOST_EXAMPLES),
    BeforeValidator(lambda value: [value] if isinstance(value, str) else value),
]


class SketchScene(ImageScene):
    """Holds a few drawings of each symbol, some of which may be blank, and a drawn query."""

    NAME = "sketch"
    VIEW = "Sketch"
    FAMILIES = {OMNIGLOT.name: OMNIGLOT}  # noqa: RUF012
    ALWAYS_LINKED = frozenset({"track", "learners"})

    family: Name = OMNIGLOT.name
    symbols: tuple[Symbol, ...] | None = Field(None, min_length=2, max_length=MOST_SYMBOLS)
    query: Drawing | None = None  # None, for each of the two: the example

    @model_validator(mode="after")
    def _fits_a_link(self) -> Self:
        drawings = [self.query or (), *(each for symbol in self.symbols or () for each in symbol)]
        if sum(len(stroke) for drawing in drawings for stroke in drawing) > MOST_INK:
            raise ValueError("The pads are full, so that stroke was left out. Erase one first.")
        return self

    @classmethod
    def expanded(cls, fields: dict[str, Any]) -> dict[str, Any]:
        if "query" in fields:  # it is one drawing, and not a list of them
            fields["query"] = "".join(map(str, fields["query"]))
        return super().expanded(fields)

    @property
    def title(self) -> str:
        return "Drawn symbols"

    @property
    def drawn(self) -> Any:
        """The drawings of each symbol."""
        return self.symbols or _example().symbols

    @property
    def asked(self) -> Any:
        """The query's strokes."""
        return _example().query if self.query is None else self.query

    def edited(self, **changes: Any) -> Self:
        if changes.get("track", self.track) != self.track:
            return self.renewed({"symbols", "query"}, **changes)
        return self.changed(**changes)

    def after(self, message: Mapping[str, Any]) -> Self:
        rng = np.random.default_rng()
        match message:
            case {"action": "invent"}:
                alphabet = invent_alphabet(len(self.drawn), rng)
                return self.changed(symbols=[[on_pad(each)] for each in alphabet]).written(0, rng)
            case {"action": "write", "symbol": int(symbol)}:
                return self.written(symbol, rng)
        return super().after(message)

    def written(self, symbol: int, rng: np.random.Generator) -> Self:
        """Return it with another hand's copy of a symbol as the query."""
        drawings = self.drawn[symbol] if symbol in range(len(self.drawn)) else ()
        if not any(drawings):
            raise FewsightError("Draw that symbol first.")
        copy = write_by_hand(centred(next(filter(None, drawings)), 1, 1), rng)
        return self.changed(query=on_pad(copy))


@cache
def _example() -> SketchScene:
    """Draw a spiral, a star, a fish, a bolt and a heart: shapes that anyone can draw again."""
    t = np.linspace(0, 2 * np.pi, 60)
    turns = np.arange(6) * 0.8 * np.pi
    swim = np.linspace(-0.72 * np.pi, 0.72 * np.pi, 60)
    rise = 13 * np.cos(t) - 5 * np.cos(2 * t) - 2 * np.cos(3 * t) - np.cos(4 * t)
    shapes = (
        np.c_[t * np.cos(2 * t), t * np.sin(2 * t)],
        np.c_[np.sin(turns), -np.cos(turns)],
        np.c_[-np.cos(swim), 0.5 * np.sin(2 * swim)][np.r_[0:60, 0]],
        np.array([(0.7, 0), (0.1, 0.55), (0.8, 0.45), (0.2, 1)]),
        np.c_[16 * np.sin(t) ** 3, -rise],
    )
    scene = SketchScene.checked({"symbols": [[on_pad([shape])] for shape in shapes]})
    return scene.written(1, np.random.default_rng(0))
