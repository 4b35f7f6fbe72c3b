"""Small pieces of the sentences that are computed from results."""

from collections.abc import Sequence


def listing(parts: Sequence[str]) -> str:
    """Join one or more parts as in "a, b and c"."""
    return parts[0] if len(parts) == 1 else f"{', '.join(parts[:-1])} and {parts[-1]}"


def counted(count: int, noun: str) -> str:
    """Return the count and its noun, as in "1 step" or "3 steps"."""
    return f"{count} {noun}{'s' * (count != 1)}"
