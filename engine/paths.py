"""Where the user's data, models and results live."""

import os
from pathlib import Path

from platformdirs import user_data_path

SHIPPED = Path(__file__).resolve().parent.parent / "pretrained"


def home() -> Path:
    """Return the folder for the user's files: FEWSIGHT_HOME, or else the platform's data folder."""
    return Path(os.environ.get("FEWSIGHT_HOME") or user_data_path("fewsight")).expanduser()
