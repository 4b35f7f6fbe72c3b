"""A figure that is only looked at, painted by the same Plotly as the live charts."""

from dashboard import pins
from dashboard.components.bridge import mount, receive
from dashboard.figures.section import Section
from dashboard.figures.style import Figure, stage


def show_figure(
    figure: Figure, description: str, *, key: str, control: str = "", frame: int = 0
) -> None:
    """If the figure has frames, a slider called `control` moves through them from `frame`."""
    _show(Section(title=description, figure=figure), key, {"control": control, "frame": frame})


def show_section(section: Section, *, key: str) -> None:
    """The section's figure. Pinning it takes the words along."""
    _show(section, key, {})


def _show(section: Section, key: str, extra: dict[str, object]) -> None:
    assert section.figure
    if receive(key):
        pins.pin(section)
    mount("figure", stage(section.figure, section.title) | extra | {"pinnable": True}, key=key)
