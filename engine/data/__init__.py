"""Image data sets: imported once, then read as memory-mapped arrays."""

from engine.data.alphabets import invented_alphabets
from engine.data.catalogue import DATA_SETS, SPLITS
from engine.data.images import prepare
from engine.data.sketches import draw_sketches
from engine.data.splits import Split, available, open_split

__all__ = [
    "DATA_SETS",
    "SPLITS",
    "Split",
    "available",
    "draw_sketches",
    "invented_alphabets",
    "open_split",
    "prepare",
]
