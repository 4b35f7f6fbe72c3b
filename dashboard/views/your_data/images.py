"""Images on the Your data page: which learner suits the visitor's classes, and its labels."""

from typing import Any

import streamlit as st

from dashboard.live import models
from dashboard.live.page import field
from dashboard.ui.figure import show_figure
from dashboard.ui.jobs import permitted
from dashboard.ui.text import fail, headline, plain
from dashboard.views.your_data import common, gathering
from dashboard.views.your_data.figures import accuracy_figure
from dashboard.views.your_data.gathering import State
from dashboard.workspace.results import Result
from dashboard.workspace.uploads import path_of
from engine.fitting.images import EPISODES, SHIPPED_LEARNERS
from engine.fitting.labelling import Labelling
from engine.fitting.work import compare_images
from engine.networks import dino
from engine.tasks import FAMILIES
from engine.tasks.classes import MOST_WAYS

KINDS = {"mini-imagenet": "Photos", "omniglot": "Drawings"}


def show(state: State, sidebar: Any) -> None:
    """Draw the view, with its controls in the container `sidebar`."""
    scene = state.scene
    # Good features matter most on new kinds of image, so these are the pretrained track's.
    shipped = models.on_track(scene.family, SHIPPED_LEARNERS, "pretrained")
    with sidebar:
        _settings(state, bool(shipped))
    names = [f"{scene.family}/{name}" for name in shipped]
    question = {"models": names, "shots": scene.shots, "use_dino": scene.dino}
    first = scene.parts[0][0] if scene.parts else ""
    result = Result.of(state.workspace, first, [scene.parts, question])
    doing = "Comparing learners on episodes of your classes."
    if not common.shown(result, Labelling.read, _result, doing):
        _invite(state, result, question)


def _invite(state: State, result: Result, question: dict[str, Any]) -> None:
    scene = state.scene

    def start() -> None:
        archives = [(str(path_of(state.workspace, id)), n) for id, n in scene.parts]
        result.start(compare_images, archives=archives, **question)

    st.header("Which learner suits your images?", anchor=False)
    st.markdown(
        "Bring a few images of each of your classes. Several learners meet the same few-shot "
        "episodes of them, and the one that you pick labels the rest.",
        width=720,
    )
    if missing := not (scene.dino or question["models"]):
        st.info(
            f"No pretrained network for {KINDS[scene.family].lower()} is installed. Switch on "
            "DINOv2 in the sidebar.",
            icon=":material/info:",
        )
    if common.allowed() and (counts := gathering.show(state)):
        unlabelled = counts.pop(None, 0)
        classes = ", ".join(f"{name} ({count})" for name, count in counts.most_common(30))
        st.markdown(plain(f"Classes: {classes or 'none'}. To classify: {unlabelled}."))
        if unlabelled and len(counts) > MOST_WAYS:
            common.show_notes(
                [f"Learners can be compared, but labelling takes at most {MOST_WAYS} classes."]
            )
        st.button("Compare learners", type="primary", disabled=missing, on_click=permitted(start))


def _settings(state: State, shipped: bool) -> None:
    scene = state.scene
    st.segmented_control(
        "The images are",
        list(KINDS),
        format_func=KINDS.__getitem__,
        required=True,
        width="stretch",
        help="Photos go to the pretrained track's miniImageNet networks, drawings to Omniglot's.",
        **field(state, "family"),
    )
    st.slider("Examples of each class", 1, 5, **field(state, "shots"))
    st.toggle("Also try DINOv2", disabled=not dino.installed(), **field(state, "dino"))
    st.caption(
        "Far better on photos. The server downloads it from Hugging Face the first time (88 MB)."
        if dino.installed()
        else f"Far better on photos. It needs an optional package: `{dino.INSTALL}`."
    )
    if scene.parts:
        empty = scene.checked(scene.model_dump(include={"family", "shots", "dino"}))
        st.button("Use other images", width="stretch", on_click=state.show, args=(empty,))
    if shipped and (terms := FAMILIES[scene.family].terms):
        st.caption(f"**The shipped networks.** {terms}")


def _result(labelling: Labelling) -> None:
    headline(labelling.headline)
    show_figure(accuracy_figure(labelling), labelling.headline, key="own-accuracy")
    st.caption(
        f"{EPISODES} episodes, the same for every learner, with 95% intervals. They reuse your "
        "images, so with few of those, new images may fare differently. Dotted: guessing."
    )
    common.show_notes(labelling.notes)
    if labelling.unlabelled:
        _labels(labelling)


def _labels(labelling: Labelling) -> None:
    labellers = {labeller.title: labeller for labeller in labelling.ranking}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        chosen = labellers[st.selectbox("Label the other images with", list(labellers), width=300)]
        st.download_button(
            "Predictions",
            chosen.csv.encode("utf-8-sig"),
            "fewsight-labels.csv",
            icon=":material/download:",
            disabled=bool(chosen.problem),
        )
    if chosen.problem:
        return fail(f"The unlabelled images could not be classified. {chosen.problem}")
    with st.container(horizontal=True):
        for image, (label, chance) in zip(labelling.previews, chosen.first, strict=True):
            st.image(image, plain(f"{label[:30]} {chance:.0%}"), width=96, output_format="PNG")
    if labelling.unlabelled > (shown := len(chosen.first)):
        st.caption(f"The first {shown} of {labelling.unlabelled:,}. The download has them all.")
