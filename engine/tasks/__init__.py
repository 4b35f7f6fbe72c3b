"""The registry of task families."""

from engine.errors import FewsightError
from engine.tasks.family import Family
from engine.tasks.gaussian import GP_RBF
from engine.tasks.linear import AMPLITUDE, SINE_LINE, SINUSOID

FAMILIES: dict[str, Family] = {
    family.name: family
    for family in (
        SINUSOID,
        AMPLITUDE,
        SINE_LINE,
        GP_RBF,
    )
}


def family_named(name: str) -> Family:
    if name not in FAMILIES:
        raise FewsightError(f"Unknown family {name!r}. Choose from: {', '.join(FAMILIES)}.")
    return FAMILIES[name]
