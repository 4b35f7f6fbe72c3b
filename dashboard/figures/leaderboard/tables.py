"""A board as rows of text for the screen, Markdown and LaTeX, and as numbers for a CSV."""

import re
from collections.abc import Callable

from dashboard.figures.leaderboard import ranked, words
from dashboard.figures.leaderboard.board import Board
from dashboard.figures.section import Table
from engine.evaluation.metrics import METRICS
from engine.leaderboard.ranking import Standing

_LATEX = {
    "±": r"$\pm$",
    "−": "$-$",
    "–": "--",
    "²": "$^2$",
    "σ": r"$\sigma$",
    "\\": r"\textbackslash{}",
}
_LATEX |= {"†": r"$\dagger$", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}


def measured(board: Board) -> Table:
    """Tabulate the measured scores, leaving out the columns that no row fills."""
    rows = [_cells(board, standing) for standing in board.standings]
    headings = [name for name in (rows[0] if rows else ()) if any(row[name] for row in rows)]
    return Table(headings, [[row[name] for name in headings] for row in rows])


def quoted(board: Board) -> Table:
    """Tabulate the published scores, with their sources and how their protocols differ."""
    rows = [
        (
            p.method + "*" * p.second_hand,
            ranked.paper_text(board, p),
            p.citation,
            ranked.differences(p),
        )
        for p in ranked.papers(board)
    ]
    return Table(("Published method", _title(board), "Source", "How its protocol differs"), rows)


def _title(board: Board) -> str:
    return METRICS[board.metric].title + ", %" * (board.metric == "accuracy")


def _cells(board: Board, standing: Standing) -> dict[str, str]:
    entry, score = standing.entry, standing.score
    row, card, spent = entry.row, entry.card, board.milliseconds(standing)
    final = board.steps not in row.by_step  # earlier steps record only the headline metric

    def mean(metric: str, style: Callable[[float | None], str] | None = None) -> str:
        if metric not in row.scores or metric == board.metric or not final:
            return ""
        value = row.scores[metric].mean
        return style(value) if style else words.brief(metric, value)

    curve, start = row.metric == "mse", card.recipe.start_from
    return {
        "Rank": words.place(board, standing),
        "Model": words.name(board, standing),
        _title(board): words.number(board.metric, score.mean, score.margin),
        "From the leader": words.gap(board, standing),
        "Median": words.brief(board.metric, score.median) * curve,
        "Diverged": f"{entry.diverged:.2%}" if entry.diverged and final else "",
        "Error": mean("mse"),
        "Right way": mean("right_way", "{:.0%}".format),
        "Upright": mean("upright", "{:.0%}".format),
        "Log-lik.": mean("log_likelihood"),
        "95% holds": mean("coverage", "{:.1%}".format),
        "95% width": mean("width"),
        "CRPS": mean("crps"),
        "Calibration error": f"{row.reliability.error:.1%}" if row.reliability and final else "",
        "Steps": str(row.steps if final else board.steps) if row.by_step else "",
        "Adapts in": f"{spent:g} ms" if spent else "",
        "Parameters": f"{card.parameters:,}",
        "Training": words.training(board, card),
        "Warm start": start or "",
        "Episodes": f"{row.tasks:,}",
        "Trained on": card.hardware,
    }


def csv(board: Board) -> str:
    """Return the standings as CSV, with unformatted numbers and their provenance."""
    import pandas as pd  # imported late, so that the page's charts need not wait for it

    from engine.tables import as_csv

    return as_csv(pd.DataFrame([_record(board, standing) for standing in board.standings]))


def _record(board: Board, standing: Standing) -> dict[str, object]:
    row, card, gap = standing.entry.row, standing.entry.card, standing.gap
    final = board.steps not in row.by_step
    record: dict[str, object] = {"rank": standing.place, "model": card.name, "benchmark": row.key}
    record["steps"] = row.steps if final else board.steps
    for metric, score in ((row.scores if final else {}) | {board.metric: standing.score}).items():
        record |= {metric: score.mean, f"{metric}_margin": score.margin}
    return record | {
        "ranked_by": board.metric,
        "median": standing.score.median,
        "from_leader": gap and gap.mean,
        "from_leader_margin": gap and gap.margin,
        "from_leader_episodes": gap and gap.episodes,
        "calibration_error": row.reliability.error if row.reliability and final else None,
        "milliseconds": board.milliseconds(standing),
        "timed_on": board.times.hardware,
        "parameters": card.parameters,
        "training_seconds": card.training_seconds,
        "processor_seconds": card.processor_seconds,
        "trained_on": card.hardware,
        "track": card.recipe.track,
        "warm_start": card.recipe.start_from,
        "episodes": row.tasks,
        "seed": row.seed,
        "weights": card.digest,
        "data": row.data,
        "scored_on": row.hardware,
    }


def markdown(board: Board) -> str:
    """Return the measured and published tables as Markdown, under a note on the method."""

    def written(table: Table) -> str:
        rows = [table.headings, ["---"] * len(table.headings), *table.rows]
        cells = ([re.sub(r"([|_*<\[\\])", r"\\\1", cell) for cell in row] for row in rows)
        return "".join(f"| {' | '.join(row)} |\n" for row in cells)

    tables = [written(table) for table in (measured(board), quoted(board)) if table.rows]
    if any(paper.second_hand for paper in ranked.papers(board)):
        tables.append("\\* Read in a secondary source.\n")
    return "\n".join([f"**{board.title}.** {words.method(board)}\n", *tables])


def latex(board: Board) -> str:
    """Return the measured rows as a LaTeX booktabs table, with the columns that fit a page."""
    table = measured(board)
    wanted = {"Rank", "Model", _title(board), "From the leader", "Log-lik.", "Calibration error"}
    columns = [index for index, heading in enumerate(table.headings) if heading in wanted]
    head, *body = (
        " & ".join(_latex(row[index]) for index in columns) + r" \\"
        for row in (table.headings, *table.rows)
    )
    lines = [
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{_latex(f'{board.title}. {words.method(board)}')}}}",
        rf"\begin{{tabular}}{{rl{'r' * (len(columns) - 2)}}}",
        r"\toprule",
        head,
        r"\midrule",
        *body,
        r"\bottomrule",
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def _latex(text: str) -> str:
    return "".join(_LATEX.get(char, f"\\{char}" if char in "&%$#_{}" else char) for char in text)
