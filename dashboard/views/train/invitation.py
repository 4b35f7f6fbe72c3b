"""What the page shows until there is a run: how far training takes the chosen learner."""

import streamlit as st

from dashboard import access, models
from dashboard.components.figure import show_figure
from dashboard.figures import snapshots
from dashboard.figures.series import Series
from dashboard.figures.style import Figure
from dashboard.text import plain
from dashboard.views.train import actions
from engine.evaluation.snapshot import snapshot
from engine.recipes.schema import Recipe
from engine.training import jobs


def show(recipe: Recipe | None) -> None:
    """`recipe` is what the sidebar describes, or None while that is refused."""
    st.header("Watch a learner learn to learn", anchor=False)
    st.markdown(
        "Choose a task family and a learner in the sidebar. Its answer to one fixed task will "
        "improve before your eyes, as it practises on thousands of others.",
        width=720,
    )
    if recipe:
        name, family = f"{recipe.family}/{recipe.learner}", recipe.tasks()
        label = f"Train {Series.of(name).title} on {family.title}"
        icon, locked = ":material/play_arrow:", access.refusal() is not None
        if st.button(plain(label), "train-first", type="primary", icon=icon, disabled=locked):
            actions.attempt(actions.start, recipe)
        # A look at images or a simulator would take too long for a page that is only being opened.
        if family.kind != "image" and not family.simulated and name in models.cards():
            _contrast(name)
    st.caption(
        "Training carries on if you close this page, and can be stopped and resumed. The queue "
        f"holds {jobs.MOST_ACTIVE} runs. A finished model appears on the other pages, beside the "
        "shipped ones."
    )


def _contrast(name: str) -> None:
    figures = _before_and_after(name, models.cards()[name].digest)
    with st.container(key="train-contrast"):
        for column, (title, figure) in zip(
            st.columns(2, gap="medium"), figures.items(), strict=True
        ):
            with column, st.container(gap=None):
                st.markdown(f"**{title}**")
                show_figure(figure, title, key=f"train-{title}")


@st.cache_resource(max_entries=32, show_spinner=False)
def _before_and_after(name: str, digest: str) -> dict[str, Figure]:
    model, line = models.load(name), {"color": Series.of(name).colour, "width": 2.5}
    learners = {
        "Untrained": model.card.recipe.build().to(model.device).eval(),
        "Fully trained, as shipped": model.learner,
    }
    fits = [snapshot(learner, model.device) for learner in learners.values()]
    return dict(zip(learners, snapshots.side_by_side(fits, model.family, line), strict=True))
