"""The main area: the run on show, live, and the table of all runs."""

from collections.abc import Sequence

import streamlit as st

from dashboard import access
from dashboard.live import models, page
from dashboard.ui import address
from dashboard.ui.bridge import mount
from dashboard.ui.jobs import follow, permitted, stop_button
from dashboard.ui.widgets import bound
from dashboard.views.train import actions
from dashboard.views.train.actions import State
from dashboard.views.train.figures import runs as words
from dashboard.views.train.figures.training import picture
from dashboard.views.train.scene import MOST_COMPARED
from engine.evaluation.snapshot import SHOTS, fixed_task
from engine.tasks.curves import CurveFamily
from engine.training import jobs, training_jobs
from engine.training.monitor import train_monitored
from engine.training.training_jobs import TrainingJob


def show(state: State, every: list[TrainingJob]) -> None:
    """Draw the choice of runs, and follow them."""
    shown, compared = _choose(state, every)
    follow(lambda: jobs.listed(train_monitored), lambda found: _live(shown, compared, found))


def _choose(state: State, every: list[TrainingJob]) -> tuple[str, list[str]]:
    by_id = {run.job.id: run for run in every}
    shown = by_id.get(state.scene.run, every[0])
    page.settle(state, run=shown.job.id)
    family, tasks = shown.recipe.family, shown.recipe.tasks()
    rivals = [id for id, run in by_id.items() if run is not shown and run.recipe.family == family]
    # Unasked, only runs on the same ranges are overlaid, since only their scores compare.
    alike = [id for id in rivals if by_id[id].recipe.tasks() == tasks][:2]
    wanted = alike if state.scene.compared is None else state.scene.compared
    compared = [id for id in dict.fromkeys(wanted) if id in rivals]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.selectbox(
            "Run",
            list(by_id),
            format_func=lambda id: words.title(by_id[id]),
            width=290,
            **bound("train-run", shown.job.id, lambda id: state.change(run=id, compared=None)),
        )
        st.multiselect(
            "Compare with",
            rivals,
            format_func=lambda id: words.series(by_id[id]).title,
            max_selections=MOST_COMPARED,
            placeholder="Choose runs" if rivals else "No other run on this family",
            disabled=not rivals,
            **page.field(state, "compared", compared),
        )
        _buttons(state, shown)
    return shown.job.id, compared


def _buttons(state: State, run: TrainingJob) -> None:
    job, locked = run.job, access.refusal() is not None
    if job.active:
        stop_button(job, "train-stop")
    elif job.status.state != "finished":
        resume, icon = permitted(jobs.resume, job.id), ":material/play_arrow:"
        st.button("Resume", "train-resume", icon=icon, disabled=locked, on_click=resume)
    elif run.stored:
        name = address.PAGE_OF_KIND[run.recipe.tasks().kind]
        label = f"Open in {name.title()}"
        st.button(label, "train-open", type="primary", on_click=_open, args=(name, run))
    st.button(
        "Delete",
        "train-delete",
        "Delete this run, with its checkpoint and its model. You can bring them back.",
        disabled=locked or job.active,
        on_click=actions.deleting(run),
    )


def _open(name: str, run: TrainingJob) -> None:
    """Open a model on its page. Curves shows the task that was watched, and the shipped model."""
    models.refresh()
    family, link = run.recipe.tasks(), {"model": run.name}
    if isinstance(family, CurveFamily):
        task, own = fixed_task(family), run.name.partition("/")[2]
        values = ((name, task.values[name]) for name in run.recipe.ranges)
        link |= {
            "learners": ",".join([own, *models.on_track(family.name, [run.recipe.learner], None)]),
            "shots": str(SHOTS),
            "seed": str(task.seed),
            "task": ",".join(f"{name}:{value}" for name, value in values if abs(value) <= 100),
        }
    address.go(name, link)


def _live(shown: str, compared: list[str], found: Sequence[jobs.Job]) -> None:
    every = training_jobs.among(found)
    by_id = {run.job.id: run for run in every}
    if shown not in by_id:  # another viewer has just deleted it
        st.rerun()
    run, others = by_id[shown], [by_id[id] for id in compared if id in by_id]
    headline = access.discreet(words.headline(run, jobs.ahead_of(shown)))
    mount("train", {"headline": headline, **picture(run, others)}, key="train")
    st.dataframe(words.table(every, models.cards()), hide_index=True)
    with st.expander("This run's recipe"):
        st.caption("Save it as recipe.json, and `fewsight train recipe.json` makes the same model.")
        st.code(run.recipe.model_dump_json(indent=1), "json")
