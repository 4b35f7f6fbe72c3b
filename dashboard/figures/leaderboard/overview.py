"""All learners against all benchmarks, as one picture and one sentence."""

import statistics
from collections import defaultdict
from collections.abc import Iterator, Sequence
from html import escape
from typing import Any

from dashboard.figures.captions import duration
from dashboard.figures.leaderboard import words
from dashboard.figures.leaderboard.board import Board, series_of
from dashboard.figures.section import Section
from dashboard.figures.tracks import TRACKS
from engine.display.style import NEUTRAL, Figure, Trace, axis, layout, translucent
from engine.leaderboard.ranking import Standing
from engine.wording import listing

ROW, FRAME = 18, 120  # pixels
TASKS = {"curve": "curves", "plane": "the plane", "image": "images", "control": "control"}
GROUPS = {
    "Optimisation": "gradient meta-learners",
    "Fine-tuning": "plain fine-tuning",
    "Neural process": "neural processes",
    "Metric": "metric learners",
    "Model": "model-based learners",
    "Reference": "simple baselines",
}
METHOD = (
    "Each column is a family's first benchmark, and each number a rank on it. A larger dot is a "
    "better rank, and a filled one leads or ties for the lead. References and controls are left "
    "out, and times are medians."
)


def section(boards: Sequence[Board]) -> Section:
    """Return the overview of some boards."""
    leads = list(_leads(boards)) or ["no learner, as none has been scored"]
    text = (f"Most often in the lead: {'; '.join(leads)}.",)
    method = f"{METHOD} {_luck(boards)}"
    return Section(title="Who wins where", text=text, figure=_figure(boards), method=method)


def _luck(boards: Sequence[Board]) -> str:
    if any(board.seeds > 1 for board in boards):
        return "Bold columns rank over several seeds. In the others, close ranks may be luck."
    return "Each model was trained once, so close ranks may be the luck of training."


def _group(standing: Standing) -> str:
    """Return a learner's kind. A lead by fine-tuning is no credit to the gradient meta-learners."""
    about = series_of(standing).about
    return "Fine-tuning" if about.name == "finetune" else about.group


def _leads(boards: Sequence[Board]) -> Iterator[str]:
    """Say for each kind of task which kind of learner leads most often, and what it costs."""
    for kind, tasks in TASKS.items():
        own = [board for board in boards if board.benchmark.family.kind == kind and board.leaders]
        costs: dict[str, list[float]] = defaultdict(list)
        for board in own:
            # The best of each kind comes last, and so is the one that counts.
            best = {_group(s): s.entry.card for s in reversed(board.leaders)}
            for group, card in best.items():
                costs[group].append(board.core_seconds(card))
        if not costs:
            continue
        most = max(map(len, costs.values()))
        groups = [group for group in GROUPS if len(costs[group]) == most]
        cost = statistics.median(cost for group in groups for cost in costs[group])
        who = listing([GROUPS[group] for group in groups])
        yield f"{who} on {tasks} ({most} of {len(own)}, after {duration(cost)} of training)"


def _figure(boards: Sequence[Board]) -> Figure:
    cells: dict[str, list[tuple[int, Board, Standing]]] = defaultdict(list)
    for column, board in enumerate(boards):
        for standing in (standing for standing in board.standings if standing.place):
            cells[series_of(standing).method].append((column, board, standing))

    def order(method: str) -> tuple[int, int]:
        return list(GROUPS).index(_group(cells[method][0][2])), -len(cells[method])

    methods = sorted(cells, key=order)
    titles = [
        escape(series_of(cells[name][0][2]).title.removesuffix(" (pretrained)")) for name in methods
    ]
    ticks: dict[str, Any] = {
        "tickvals": list(range(len(boards))),
        "ticktext": list(map(_heading, boards)),
    }
    rows: dict[str, Any] = {
        "tickvals": list(range(len(methods))),
        "ticktext": titles,
        "automargin": True,
    }
    return {
        "data": [_row(row, cells[method]) for row, method in enumerate(methods)],
        "layout": layout(
            height=len(methods) * ROW + FRAME,
            hovermode="closest",
            margin={"l": 20, "r": 60, "t": FRAME - 4, "b": 4},
            xaxis=axis(
                side="top",
                range=[-0.5, len(boards) - 0.5],
                zeroline=False,
                automargin=True,
                tickfont={"size": 12},
                tickangle=-38,
                **ticks,
            ),
            yaxis=axis(
                range=[len(methods) - 0.5, -0.5], zeroline=False, tickfont={"size": 12.5}, **rows
            ),
        ),
    }


def _heading(board: Board) -> str:
    track = board.results.track
    title = board.benchmark.family.title + (f", {TRACKS[track].title.lower()}" if track else "")
    return f"<b>{escape(title)}</b>" if board.seeds > 1 else escape(title)


def _row(row: int, cells: list[tuple[int, Board, Standing]]) -> Trace:
    colour = series_of(cells[0][2]).colour
    sizes, fills, hovers = [], [], []
    for _, board, standing in cells:
        rivals, place = sum(bool(other.place) for other in board.standings), standing.place or 1
        sizes.append(16 - 11 * (place - 1) / max(rivals - 1, 1))
        fills.append(colour if place == 1 else translucent(colour, 0.15))
        score = words.number(board.metric, standing.score.mean, standing.score.margin)
        hovers.append(f"{escape(board.title)}<br>{place} of {rivals}: {score}<extra></extra>")
    return {
        "x": [column for column, *_ in cells],
        "y": [row] * len(cells),
        "mode": "markers+text",
        "text": [words.place(board, standing) for _, board, standing in cells],
        "textposition": "middle right",
        "textfont": {"size": 11, "color": NEUTRAL},
        "marker": {
            "size": sizes,
            "color": fills,
            "opacity": 1,
            "line": {"color": colour, "width": 1},
        },
        "hovertemplate": hovers,
        "cliponaxis": False,
        "showlegend": False,
    }
