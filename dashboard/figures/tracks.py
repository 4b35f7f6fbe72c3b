"""Names and descriptions of the two tracks of image models, so that no page mixes them silently."""

from collections.abc import Iterable
from typing import NamedTuple

from engine.models.card import Card
from engine.recipes import SHIPPED_RECIPES
from engine.recipes.schema import Track


class Words(NamedTuple):
    """Holds a track's title and one-line summary."""

    title: str
    gist: str


TRACKS: dict[Track, Words] = {
    "scratch": Words(
        "From scratch",
        "Each learner trained its own network, from random weights.",
    ),
    "pretrained": Words(
        "Pretrained",
        "The learners adapt much the same pretrained features, which matter more than their rules.",
    ),
}
HELP = " ".join(f"**{words.title}:** {words.gist}" for words in TRACKS.values())


def tracks_of(cards: Iterable[Card]) -> list[Track]:
    """List these models' tracks, those with shipped models first, as pages open on the first."""
    cards = list(cards)
    found = {card.recipe.track for card in cards}
    shipped = {card.recipe.track for card in cards if card.name in SHIPPED_RECIPES}
    return sorted((track for track in TRACKS if track in found), key=lambda t: t not in shipped)


def sentence(track: Track | None) -> str:
    """Name a track and say what it means, or say nothing for a model that is on none."""
    return f"{TRACKS[track].title.replace(' ', '-')} track. {TRACKS[track].gist}" if track else ""
