"""The main area: the run on show, live, and the table of all runs."""

import streamlit as st

from dashboard import access, models, shell
from dashboard.components.bridge import mount
from dashboard.figures import runs as words
from dashboard.figures.training import picture
from dashboard.scene import Scene
from dashboard.text import plain
from dashboard.views.train import actions
from engine.evaluation.snapshot import SHOTS, fixed_task
from engine.tasks.curves import CurveFamily
from engine.training import jobs, training_jobs
from engine.training.training_jobs import TrainingJob

BUSY_SECONDS = 0.7
IDLE_SECONDS = 5.0  # another viewer may start a run
MOST_COMPARED = 5


def show(every: list[TrainingJob]) -> None:
    shown, compared = _choose(every)
    pause = BUSY_SECONDS if any(run.job.active for run in every) else IDLE_SECONDS
    st.fragment(_live, run_every=pause)(shown, compared, _outline(every))


def _outline(every: list[TrainingJob]) -> list[tuple[str, str, bool]]:
    """What the widgets depend on."""
    return [(run.job.id, run.job.status.state, run.job.stopping) for run in every]


def _choose(every: list[TrainingJob]) -> tuple[str, list[str]]:
    """The run on show is kept in the address, so that a reload or a link finds it again."""
    by_id = {run.job.id: run for run in every}
    shown = by_id.get(st.query_params.get("run", ""), every[0])
    st.session_state["train-run"] = shown.job.id
    # Scores compare only on the same tasks.
    tasks = shown.recipe.tasks()
    rivals = [id for id, run in by_id.items() if run is not shown and run.recipe.tasks() == tasks]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.selectbox(
            "Run",
            list(by_id),
            format_func=lambda id: words.title(by_id[id]),
            key="train-run",
            width=290,
            on_change=lambda: st.query_params.update(run=st.session_state["train-run"]),
        )
        compared = st.multiselect(
            "Compare with",
            rivals,
            rivals[:2],
            format_func=lambda id: words.series(by_id[id]).title,
            key=f"train-compared-{shown.job.id}",
            max_selections=MOST_COMPARED,
            placeholder="Choose runs" if rivals else "No similar run",
            disabled=not rivals,
        )
        _buttons(shown)
    return shown.job.id, compared


def _buttons(run: TrainingJob) -> None:
    job, locked = run.job, access.refusal() is not None
    if job.active:
        if st.button(
            "Stop", icon=":material/pause:", key="train-stop", disabled=locked or job.stopping
        ):
            actions.attempt(jobs.stop, job.id)
    elif job.status.state != "finished":
        if st.button("Resume", icon=":material/play_arrow:", key="train-resume", disabled=locked):
            actions.attempt(jobs.resume, job.id)
    elif run.stored:
        module, link = _link(run)
        if module in shell.PAGES and st.button(
            f"Open in {shell.PAGES[module]}", type="primary", key="train-open"
        ):
            models.refresh()
            st.switch_page(shell.page(module), query_params=link)
    with st.popover("Delete", disabled=locked or job.active, key=f"train-deleting-{job.id}"):
        st.markdown(plain(f"Delete this run, with its checkpoint and its model, {run.name}?"))
        if st.button("Delete for good", key="train-delete", disabled=locked or job.active):
            actions.attempt(actions.delete, run)


def _link(run: TrainingJob) -> tuple[str, dict[str, str]]:
    """The page for a model. Curves opens on the task that was watched, with the shipped model."""
    family, learner = run.recipe.tasks(), run.recipe.learner
    if not isinstance(family, CurveFamily):
        return "control" if family.kind == "control" else "classify", {"model": run.name}
    task = fixed_task(family)
    shipped = [learner] * (f"{family.name}/{learner}" in models.cards())
    scene = {
        "family": family.name,
        "learners": [run.name.partition("/")[2], *shipped],
        "shots": SHOTS,
        "seed": task.seed,
        "task": [
            (name, task.values[name]) for name in run.recipe.ranges if abs(task.values[name]) <= 100
        ],
    }
    return "curves", Scene.checked(scene).link()


def _live(shown: str, compared: list[str], outline: list[tuple[str, str, bool]]) -> None:
    every = training_jobs.listed()
    if _outline(every) != outline:
        st.rerun()
    by_id = {run.job.id: run for run in every}
    run = by_id[shown]
    headline = access.discreet(words.headline(run, jobs.ahead_of(shown)))
    mount(
        "train", {"headline": headline, **picture(run, [by_id[id] for id in compared])}, key="train"
    )
    st.dataframe(words.table(every, models.cards()), hide_index=True)
    with st.expander("This run's recipe"):
        st.caption("Save it as recipe.json, and `fewsight train recipe.json` makes the same model.")
        st.code(run.recipe.model_dump_json(indent=1), "json")
