"""The Control page: agents that find out what a task rewards by trying."""

import streamlit as st

from dashboard import models, sidebar
from dashboard.components.figure import show_section
from dashboard.figures.leaderboard import sections
from dashboard.figures.leaderboard.board import ResultsIndex, series_of
from dashboard.linked import follow
from dashboard.switcher import choose_view
from dashboard.text import headline, plain
from dashboard.views.control import live
from dashboard.views.control.trial import MOST_LEARNERS, MOST_STEPS, VIEWS, View
from engine.errors import FewsightError
from engine.tasks.control import bodies
from engine.tasks.control.base import Environment
from engine.tasks.control.locomotion import Locomotion


def show() -> None:
    """Draw the page."""
    title = choose_view("control", list(VIEWS), _follow_link)
    view = VIEWS[title]
    with st.sidebar:
        family = _choose_family(view)
    if family.simulated and not bodies.installed():
        live.pass_over_goal()
        return _measured(family)
    with st.sidebar:
        key = f"control-{family.name}"
        chosen = sidebar.choose_learners(key, family.name, view.usual(family), MOST_LEARNERS)
        steps = _choose_steps(family) if any(series.about.step for series in chosen) else 1
        seed = sidebar.choose_seed("control-seed", "Try again")
    if not chosen:
        live.pass_over_goal()
        return sidebar.ask_for_learners()
    live.show(family, chosen, steps, seed)
    sidebar.explain("control-rules", chosen, f"**{family.title}.** {family.description} {view.how}")


def _follow_link() -> None:
    """Show the model that a link names, beside the usual ones."""
    name = st.query_params.pop("model", None)
    if name is not None:
        st.session_state.pop(live.WRITTEN, None)
        st.query_params["family"] = name.partition("/")[0]
    for title, view in VIEWS.items():
        family = view.families.get(st.query_params.get("family", ""))
        if family and name in models.cards():
            usual = [other for other in view.usual(family) if other != name]
            st.session_state[f"control-{family.name}"] = [name, *usual]
            st.query_params["view"], name = title, None
        elif family and "view" not in st.query_params:
            st.query_params["view"] = title
    if name is not None:
        raise FewsightError(f"There is no agent called {name[:80]!r} on this machine.")


def _choose_family(view: View) -> Environment:
    trained = {card.recipe.family for card in models.cards().values()}
    offered = [name for name in view.families if name in trained] or list(view.families)
    name = st.selectbox(
        "Task family",
        offered,
        format_func=lambda name: view.families[name].title,
        **follow(f"control-{view.module}", "family", offered, view.opening),
    )
    st.caption(plain(view.families[name].description))
    return view.families[name]


def _choose_steps(family: Environment) -> int:
    slow = isinstance(family, Locomotion) and family.body == bodies.ANT
    help = f"Policy-gradient steps, each from {family.rollouts} fresh rollouts."
    key = f"control-{family.name}-steps"
    return st.slider(
        "Updates", 1, MOST_STEPS, 1 if slow else 3, help=help, key=key, persist_state="session"
    )


def _measured(family: Environment) -> None:
    """What was measured on a machine that has MuJoCo."""
    headline("Watching a body run needs MuJoCo. These are the returns that were measured with it.")
    st.markdown(bodies.ADVICE)
    st.code(bodies.INSTALL, "text")
    results = ResultsIndex.of(family, models.cards())
    board = results.board(results.benchmarks[0])
    section = sections.trend(board, "By steps", [series_of(s).name for s in board.standings])
    if section.figure:
        show_section(section, key="control-measured")
