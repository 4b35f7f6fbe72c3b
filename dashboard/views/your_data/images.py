"""Images on the Your data page: which learner suits the visitor's classes, and its labels."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd
import streamlit as st

from dashboard import models
from dashboard.components.figure import show_figure
from dashboard.figures.your_data.summary import accuracy_figure
from dashboard.private import Work
from dashboard.text import headline, plain
from dashboard.views.your_data import common
from engine.data.images import SUFFIXES
from engine.errors import FewsightError
from engine.fitting.image_set import MOST_BYTES, ImageSet, Photo
from engine.fitting.images import EPISODES, SHIPPED_LEARNERS, Comparison, compare
from engine.networks import dino
from engine.tables import as_csv
from engine.tasks import FAMILIES
from engine.tasks.classes import MOST_WAYS

KINDS = {"mini-imagenet": "Photos", "omniglot": "Drawings"}
SHOWN = 24


@dataclass
class _Session:
    image_set: ImageSet | None = None
    work: Work[Comparison] | None = None
    labelled: dict[str, pd.DataFrame] = field(default_factory=dict)  # by contender

    def stop(self) -> None:
        if self.work:
            self.work.stop()
        self.work, self.labelled = None, {}

    def close(self) -> None:
        self.stop()
        self.image_set = None


def show() -> None:
    session = st.session_state.setdefault("your-images", _Session())
    with st.sidebar:
        family, shots, use_dino = _settings(session)
    work = session.work
    if work and work.result:
        _result(session, work.result)
    elif work and work.running:
        headline("Comparing learners on episodes of your classes.")
        common.follow(work, session.stop)
    else:
        st.header("Which learner suits your images?", anchor=False)
        st.markdown(
            "Bring a few images of each of your classes. Several learners meet the same few-shot "
            "episodes of them, and the one that you pick labels the rest.",
            width=720,
        )
        if work and work.problem:
            common.show_problem(work.problem)
        if missing := not (use_dino or _shipped(family)):
            st.info(
                f"No pretrained network for {KINDS[family].lower()} is installed. Switch on "
                "DINOv2 in the sidebar.",
                icon=":material/info:",
            )
        if common.allowed() and (image_set := session.image_set or _gather(session)):
            counts = ", ".join(f"{name} ({n})" for name, n in image_set.classes.most_common(30))
            unlabelled = len(image_set.photos) - image_set.classes.total()
            st.markdown(plain(f"Classes: {counts or 'none'}. To classify: {unlabelled}."))
            if unlabelled and len(image_set.classes) > MOST_WAYS:
                common.show_notes(
                    [f"Learners can be compared, but labelling takes at most {MOST_WAYS} classes."]
                )
            if st.button("Compare learners", type="primary", disabled=missing):
                _start(session, image_set, family, shots, use_dino)
                st.rerun()


def _shipped(family: str) -> list[str]:
    """Good features matter most on new kinds of image, so these are the pretrained track's."""
    return models.on_track(family, SHIPPED_LEARNERS, "pretrained")


def _settings(session: _Session) -> tuple[str, int, bool]:
    kept: dict[str, Any] = {"on_change": session.stop, "persist_state": "session"}
    family = st.segmented_control(
        "The images are",
        list(KINDS),
        default="mini-imagenet",
        format_func=KINDS.__getitem__,
        required=True,
        width="stretch",
        help="Photos go to the pretrained track's miniImageNet networks, drawings to Omniglot's.",
        key="own-images-family",
        **kept,
    )
    shots = st.slider("Examples of each class", 1, 5, key="own-images-shots", **kept)
    use_dino = st.toggle("Also try DINOv2", disabled=not dino.installed(), key="own-dino", **kept)
    st.caption(
        "Far better on photos. The server downloads it from Hugging Face the first time (88 MB)."
        if dino.installed()
        else f"Far better on photos. It needs an optional package: `{dino.INSTALL}`."
    )
    if session.image_set:
        st.button("Use other images", width="stretch", on_click=session.close)
    if _shipped(family) and (terms := FAMILIES[family].terms):
        st.caption(f"**The shipped networks.** {terms}")
    st.caption(common.PRIVACY)
    return family, shots, use_dino


def _gather(session: _Session) -> ImageSet | None:
    zipped, loose = st.tabs(["A zip of class folders", "A few photos of each class"], width=720)
    archive = zipped.file_uploader(
        "A folder for each class. Images in a folder called “unlabelled” are classified.",
        "zip",
        max_upload_size=MOST_BYTES // 10**6,
    )
    photos: list[Photo] = []
    with loose:
        count = st.number_input("Classes", 2, MOST_WAYS, width=160)
        for index in range(count):
            name, files = st.columns([1, 3])
            label = name.text_input(f"Class {index + 1}", max_chars=60, placeholder="Its name")
            with files:
                photos += _dropped(f"Images of class {index + 1}", label or f"class {index + 1}")
        photos += _dropped("Images to classify", None)
    st.button(
        "Try it on an invented alphabet", icon=":material/draw:", on_click=_example, args=[session]
    )
    if archive:
        return ImageSet.unzipped(archive.getvalue())
    return ImageSet.of(photos) if photos else None


def _example(session: _Session) -> None:
    session.image_set = ImageSet.invented()
    st.session_state["own-images-family"] = "omniglot"


def _dropped(title: str, label: str | None) -> list[Photo]:
    files = st.file_uploader(title, sorted(SUFFIXES), accept_multiple_files=True)
    return [Photo(file.name, label, file.getvalue()) for file in files]


def _start(session: _Session, image_set: ImageSet, family: str, shots: int, use_dino: bool) -> None:
    loaded = [models.load(name) for name in _shipped(family)]
    session.stop()
    session.image_set = image_set
    session.work = Work(
        lambda work: compare(
            image_set, loaded, shots=shots, use_dino=use_dino, progress=work.progress
        )
    )


def _result(session: _Session, comparison: Comparison) -> None:
    headline(comparison.headline)
    show_figure(accuracy_figure(comparison), comparison.headline, key="own-accuracy")
    st.caption(
        f"{EPISODES} episodes, the same for every learner, with 95% intervals. They reuse your "
        "images, so with few of those, new images may fare differently. Dotted: guessing."
    )
    common.show_notes(comparison.notes)
    if any(photo.label is None for photo in comparison.photos):
        try:
            _labels(session, comparison)
        except FewsightError as error:
            common.show_problem(f"The unlabelled images could not be classified. {error}")


def _labels(session: _Session, comparison: Comparison) -> None:
    contenders = {contender.title: contender for contender, _ in comparison.ranking}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        title = st.selectbox("Label the other images with", list(contenders), width=300)
        if title not in session.labelled:
            with st.spinner("Classifying"):
                session.labelled[title] = comparison.predictions(contenders[title])
        table = session.labelled[title]
        content = as_csv(table).encode("utf-8-sig")
        st.download_button(
            "Predictions", content, "fewsight-labels.csv", icon=":material/download:"
        )
    with st.container(horizontal=True):
        sureness = table.select_dtypes("number").max(axis=1)
        for index, label, chance in zip(
            table.index[:SHOWN], table["label"], sureness, strict=False
        ):
            caption = plain(f"{label[:30]} {chance:.0%}")
            st.image(comparison.previews[index], caption, width=96, output_format="PNG")
    if len(table) > SHOWN:
        st.caption(f"The first {SHOWN} of {len(table):,}. The download has them all.")
