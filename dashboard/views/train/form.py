"""The sidebar: what to train. Its choices come from the registries and the recipe's fields."""

import re
from typing import Any

import streamlit as st

from dashboard import access
from dashboard.live import page
from dashboard.ui.text import fail, plain
from dashboard.views.train import actions, fields
from dashboard.views.train.actions import State
from dashboard.views.train.fields import entered
from engine.errors import FewsightError
from engine.learners import learner_named, learners_for
from engine.learners.base import About
from engine.recipes import recipe_for
from engine.recipes.schema import VARIANT, Recipe, Train
from engine.tasks import FAMILIES
from engine.tasks.classes import ClassFamily
from engine.tasks.episode import EpisodeSpec
from engine.tasks.family import Family
from engine.training.quick import check, quick_recipe

OPTIMISER = ("learning_rate", "schedule", "clip", "weight_decay")


def show(state: State) -> Recipe | None:
    """Draw the form, and return its recipe unless that is refused."""
    family, learner = _pairing(state)
    base = quick_recipe(family.name, learner)
    key = base.name
    last = max(index for index, stage in enumerate(base.stages) if isinstance(stage, Train))
    stage = base.stages[last]
    training = fields.values(state, stage, key, ["iterations"])
    name = st.text_input(
        "Name",
        max_chars=40,
        placeholder="Optional",
        help="For the new model.",
        **entered(state, "name", ""),
    )
    button = st.container()
    ranges = _ranges(state, family)
    with st.expander("Episodes"):
        training |= fields.values(state, stage, key, ["tasks"])
        training["shape"] = stage.shape.model_dump() | _sizes(
            state, family, learner, stage.shape, key
        )
    with st.expander("Learner"):
        start = base.start_from
        if start and not st.toggle(
            plain(f"Start from {start}"), **entered(state, f"{key}-warm", True)
        ):
            start = None
        usual = learner_named(learner, family).Options.checked(base.options)
        options = fields.values(state, usual, f"{key}-options")
    with st.expander("Optimiser"):
        training |= fields.values(state, stage, key, OPTIMISER)
        seed = fields.values(state, base, key, ["seed"])
    with button:
        try:
            stages = [*base.stages[:last], stage.changed(**training), *base.stages[last + 1 :]]
            recipe = base.changed(
                start_from=start,
                ranges=ranges,
                options=options,
                stages=stages,
                variant=_variant(name),
                **seed,
            )
            check(recipe)
        except FewsightError as error:
            _start_button(None)
            fail(error)
            return None
        _start_button(recipe)
    return recipe


def _pairing(state: State) -> tuple[Family, str]:
    names = [name for name, family in FAMILIES.items() if not family.trained_on]
    family = FAMILIES[state.scene.family if state.scene.family in names else names[0]]
    offered = _trainable(family)
    learner = state.scene.learner if state.scene.learner in offered else next(iter(offered))
    page.settle(state, family=family.name, learner=learner)
    st.selectbox(
        "Task family",
        names,
        format_func=lambda name: FAMILIES[name].title,
        help="The tasks to learn from.",
        **page.field(state, "family"),
    )
    st.selectbox(
        "Learner",
        list(offered),
        format_func=lambda name: offered[name].title,
        **page.field(state, "learner"),
    )
    st.caption(plain(offered[learner].idea))
    return family, learner


def _sizes(
    state: State, family: Family, learner: str, shape: EpisodeSpec, key: str
) -> dict[str, Any]:
    if family.kind == "control":
        labels = {"shots": "Rollouts for an update", "queries": "Rollouts to judge by"}
        return {
            name: [
                st.number_input(
                    label, step=1, **entered(state, f"{key}-{name}", getattr(shape, name)[0])
                )
            ]
            * 2
            for name, label in labels.items()
            if name == "queries" or learner == "maml"  # no other agent adapts in training
        }
    st.caption("Each is a span: the fewest, then the most.")
    by_class = isinstance(family, ClassFamily) and not family.labels
    return fields.values(state, shape, key, ["shots", "queries"] + ["ways"] * by_class)


def _trainable(family: Family) -> dict[str, About]:
    """Return the learners that have something to meta-train on this family."""
    return {
        name: learner.about
        for name, learner in learners_for(family).items()
        if learner.trained and recipe_for(f"{family.name}/{name}").iterations
    }


def _ranges(state: State, family: Family) -> dict[str, tuple[float, float]]:
    """Return only the ranges that the viewer changed, so that equal recipes have equal keys."""
    parameters = [parameter for parameter in family.parameters if not parameter.options]
    if not parameters:
        return {}
    changed = {}
    with st.expander("Task ranges"):
        st.caption(plain(f"{family.description} Each is drawn between its two ends."))
        for parameter in parameters:
            usual = (round(float(parameter.low), 4), round(float(parameter.high), 4))
            left, right = st.columns(2, vertical_alignment="bottom")
            key = f"{family.name}-{parameter.name}"
            style: dict[str, Any] = {"step": 0.1, "format": "%g"}
            low = left.number_input(
                parameter.label, **entered(state, f"{key}-low", usual[0]), **style
            )
            high = right.number_input(
                f"{parameter.label}, upper end",
                label_visibility="collapsed",
                **entered(state, f"{key}-high", usual[1]),
                **style,
            )
            if (low, high) != usual:
                changed[parameter.name] = (low, high)
    return changed


def _variant(name: str) -> str | None:
    variant = "-".join(name.lower().split())
    if variant and not re.fullmatch(VARIANT, variant):
        raise FewsightError("A name takes the letters a to z, digits and, after the first, - or _.")
    return variant or None


def _start_button(recipe: Recipe | None) -> None:
    if recipe and recipe.start_from:
        st.caption(plain(f"Starts from the weights of {recipe.start_from}."))
    st.button(
        "Start training",
        type="primary",
        icon=":material/play_arrow:",
        width="stretch",
        key="train-start",
        disabled=recipe is None or access.refusal() is not None,
        on_click=actions.ask_to_start,
    )
