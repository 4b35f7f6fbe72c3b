"""Text for the screen."""

import re


def plain(text: str) -> str:
    """Escape text that a user may have written, so that Streamlit's Markdown shows it as it is."""
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", text)
