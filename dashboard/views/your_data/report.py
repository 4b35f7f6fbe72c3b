"""The verdict on a table as one HTML file."""

from dashboard.report import Section, Table, render
from dashboard.views.your_data import figures
from engine.fitting.fit import Fit

METHOD = (
    "The tasks are split three ways. Training tasks teach each method and set the scaling. "
    "Validation tasks stop the training, calibrate the intervals and choose the method. Held-out "
    "tasks only score it: each shows a method a few rows, many times over, and the method predicts "
    "the others. With few tasks this is repeated in up to five folds. Intervals come from "
    "resampling the held-out tasks."
)


def report(fit: Fit) -> bytes:
    """Return the report on a fit, as the content of one HTML file."""
    return render("Would meta-learning help?", sections(fit), lead=fit.verdict.headline)


def sections(fit: Fit) -> list[Section]:
    """Return the report's sections: the standings, the error by labels, and the table."""
    verdict, collection = fit.verdict, fit.collection
    return [
        Section(
            title="How the methods compare",
            text=tuple(verdict.details),
            figure=figures.standings_figure(verdict),
            caption="Held-out error, with 95% intervals. Dots meta-learn; diamonds do not.",
            table=Table(*verdict.table),
            method=METHOD,
        ),
        Section(
            title="What more labels would buy",
            figure=figures.labels_figure(verdict),
            caption="Error as labels are added, on the tasks that are long enough.",
        ),
        Section(
            title="The table",
            text=(collection.summary, *collection.notes),
            figure=figures.preview_figure(collection),
        ),
    ]
