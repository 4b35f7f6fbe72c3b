"""Each learner's probabilities for a drawn query, for web/sketch.js."""

from collections import defaultdict
from typing import Any

import numpy as np

from dashboard.figures.classify import common
from dashboard.figures.series import Series
from engine.evaluation.classifying import UNDECIDED, choices
from engine.models.model import Adapted
from engine.wording import listing

MOST_SYMBOLS = 10


def picture(
    learners: dict[Series, Adapted | None], symbols: int, query: np.ndarray | None
) -> dict[str, Any]:
    """`query` is one prepared image. A learner is None with too few or too many symbols."""
    marks = common.class_marks(MOST_SYMBOLS)
    rows, votes = [], defaultdict(list)
    for series, adapted in learners.items():
        shares = [{"share": 0, "text": "–", "best": False}] * symbols
        if adapted and query is not None:
            answer = adapted.predict([query])
            chosen = choices(answer.probabilities, answer.classes)[0]
            votes["undecided" if chosen == UNDECIDED else marks[chosen]["letter"]].append(series)
            for label, share in zip(answer.classes.tolist(), answer.probabilities[0], strict=True):
                best = bool(label == chosen)
                shares[label] = {
                    "share": np.nan_to_num(share),
                    "text": common.percent(share),
                    "best": best,
                }
        rows.append(series.legend() | {"shares": shares})
    return {
        "classes": marks,
        "learners": rows,
        "seen": None if query is None else common.png(query),
        "headline": _headline(votes) if any(learners.values()) else "Draw at least two symbols.",
    }


def _headline(votes: dict[str, list[Series]]) -> str:
    if not votes:
        return "Now draw one of the symbols again, on the large pad."
    (letter, voters), *others = sorted(votes.items(), key=lambda vote: -len(vote[1]))
    if not others:
        who = "Every learner" if len(voters) > 1 else voters[0].title
        return f"{who} reads the query as {letter}."
    readings = [_reading(*vote) for vote in ((letter, voters), *others)]
    return f"The learners disagree: {'; '.join(readings)}."


def _reading(letter: str, voters: list[Series]) -> str:
    who = listing([series.title for series in voters]) if len(voters) < 3 else len(voters)
    return f"{who} say{'s' * (len(voters) == 1)} {letter}"
