from dataclasses import replace

import numpy as np
import pytest
from PIL import Image, ImageDraw

from engine.data import DATA_SETS


@pytest.fixture
def small_benchmarks(tmp_path, monkeypatch):
    """An empty home, and benchmarks of four classes with two examples each."""
    monkeypatch.setenv("FEWSIGHT_HOME", str(tmp_path / "home"))
    for name, full in DATA_SETS.items():
        small = replace(full, classes={"train": 2, "validation": 1, "test": 1}, examples=2)
        monkeypatch.setitem(DATA_SETS, name, small)


@pytest.fixture
def omniglot_folder(tmp_path, small_benchmarks):
    rng = np.random.default_rng(0)
    for character in (
        "images_background/Latin/character01",
        "images_background/Hebrew/character01",
        "images_evaluation/Gurmukhi/character41",
        "images_evaluation/Gurmukhi/character42",
    ):
        folder = tmp_path / "omniglot" / character
        folder.mkdir(parents=True)
        for writer in (1, 2):
            sheet = Image.new("1", (105, 105), 1)
            ImageDraw.Draw(sheet).line(rng.integers(15, 90, 8).tolist(), fill=0, width=5)
            sheet.save(folder / f"0001_{writer:02}.png")
    return tmp_path / "omniglot"
