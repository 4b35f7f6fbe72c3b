"""The sidebar: what to train. Its choices come from the registries and the recipe's fields."""

import re

import streamlit as st

from dashboard import access
from dashboard.text import plain
from dashboard.views.train import actions, fields
from engine.errors import FewsightError
from engine.learners import LEARNERS
from engine.recipes.schema import VARIANT, Recipe, Train
from engine.tasks import FAMILIES
from engine.tasks.family import Family
from engine.training import jobs, runs

OPTIMISER = ("learning_rate", "schedule", "clip", "weight_decay")


def show() -> None:
    family, learner = _pairing()
    base = runs.quick_recipe(family.name, learner)
    key = f"train-{base.name}"
    last = max(index for index, stage in enumerate(base.stages) if isinstance(stage, Train))
    stage = base.stages[last]
    training = fields.values(stage, key, ["iterations"])
    name = st.text_input(
        "Name", max_chars=40, placeholder="Optional", key="train-name", help="For the new model."
    )
    button = st.container()
    ranges = _ranges(family)
    with st.expander("Episodes"):
        training |= fields.values(stage, key, ["tasks"])
        st.caption("Each is a span: the fewest, then the most.")
        spans = ["shots", "queries"] + ["ways"] * (family.kind != "curve")
        training["shape"] = stage.shape.model_dump() | fields.values(stage.shape, key, spans)
    with st.expander("Learner"):
        options = fields.values(LEARNERS[learner].Options.checked(base.options), f"{key}-options")
    with st.expander("Optimiser"):
        training |= fields.values(stage, key, OPTIMISER)
        seed = fields.values(base, key, ["seed"])
    with button:
        try:
            stages = [*base.stages[:last], stage.changed(**training), *base.stages[last + 1 :]]
            recipe = base.changed(
                ranges=ranges, options=options, stages=stages, variant=_variant(name), **seed
            )
            runs.check(recipe)
        except FewsightError as error:
            _start_button(None)
            st.error(plain(str(error)))
        else:
            _start_button(recipe)


def _pairing() -> tuple[Family, str]:
    offered = {
        family.name: names
        for family in FAMILIES.values()
        if not family.trained_on and (names := _learners(family))
    }
    family = FAMILIES[
        st.selectbox(
            "Task family",
            list(offered),
            format_func=lambda name: FAMILIES[name].title,
            key="train-family",
            help="The tasks to learn from.",
        )
    ]
    learner = st.selectbox(
        "Learner",
        offered[family.name],
        format_func=lambda name: LEARNERS[name].about.title,
        key="train-learner",
    )
    st.caption(plain(LEARNERS[learner].about.idea))
    return family, learner


def _learners(family: Family) -> list[str]:
    """Those with something to meta-train on this family."""
    return [
        name
        for name, learner in LEARNERS.items()
        if learner.trained
        and learner.supports(family)
        and any(isinstance(s, Train) for s in runs.quick_recipe(family.name, name).stages)
    ]


def _ranges(family: Family) -> dict[str, tuple[float, float]]:
    """Only those that the viewer changed, so that equal recipes have equal keys."""
    parameters = [parameter for parameter in family.parameters if not parameter.options]
    if not parameters:
        return {}
    changed = {}
    with st.expander("Task ranges"):
        st.caption(plain(family.description))
        for parameter in parameters:
            usual = (round(float(parameter.low), 4), round(float(parameter.high), 4))
            low, high = (
                column.number_input(
                    f"{parameter.label} {end}",
                    value=value,
                    step=0.1,
                    format="%g",
                    key=f"train-{family.name}-{parameter.name}-{end}",
                )
                for column, end, value in zip(st.columns(2), ("from", "to"), usual, strict=True)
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
    pressed = st.button(
        "Start training",
        type="primary",
        icon=":material/play_arrow:",
        width="stretch",
        key="train-start",
        disabled=recipe is None or access.refusal() is not None,
        help=f"It carries on if you close this page. The queue holds {jobs.MOST_ACTIVE} jobs.",
    )
    if pressed and recipe:
        actions.attempt(actions.start, recipe)
