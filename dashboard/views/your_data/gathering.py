"""Taking a visitor's images in: as one archive, class by class, or from an example."""

from collections import Counter
from functools import partial
from pathlib import Path
from typing import Any

import streamlit as st

from dashboard.live.state import SceneState
from dashboard.ui.jobs import permitted
from dashboard.ui.text import fail, plain
from dashboard.ui.widgets import attempt, bound
from dashboard.views.your_data import common
from dashboard.views.your_data.scene import Class, ImagesScene
from dashboard.workspace import results, uploads
from engine.data.images import SUFFIXES
from engine.errors import FewsightError
from engine.fitting.image_set import MOST_BYTES, ImageSet, Photo
from engine.tasks.classes import MOST_WAYS

State = SceneState[ImagesScene]


def show(state: State) -> Counter[str | None]:
    """Draw the uploaders, unless there is an archive, and count the images under each label."""
    if not state.scene.archive:
        _uploaders(state)
    counts: Counter[str | None] = Counter()
    try:
        for id, label in state.scene.parts:
            found = _counted(state, id)
            counts += found if label is None else Counter({label or None: found.total()})
    except FewsightError as error:
        fail(error)
        return Counter()
    return counts


def _counted(state: State, id: str) -> Counter[str | None]:
    return results.cached(_labels, uploads.path_of(state.workspace, id), id)


def _labels(path: Path) -> Counter[str | None]:
    return Counter(photo.label for photo in ImageSet.unzipped(path.read_bytes()).photos)


def _uploaders(state: State) -> None:
    titles = ["A zip of class folders", "A few photos of each class"]
    zipped, loose = st.tabs(titles, default=titles[bool(state.scene.parts)], width=720)
    with zipped:
        label = "A folder for each class. Images in a folder called “unlabelled” are classified."
        take = partial(_take_archive, state)
        common.uploader("zip", take, label, "zip", max_upload_size=MOST_BYTES // 10**6)
    with loose:
        count = bound("image-classes", len(state.scene.classes), partial(_resize, state))
        st.number_input("Classes", 2, MOST_WAYS, width=160, **count)
        for index, each in enumerate(state.scene.classes):
            name, files = st.columns([1, 3])
            widget = bound(f"image-class-{index}", each.name, partial(_rename, state, index))
            name.text_input(f"Class {index + 1}", max_chars=60, placeholder="Its name", **widget)
            with files:
                _dropzone(state, f"Images of class {index + 1}", index)
        _dropzone(state, "Images to classify", None)
    example = permitted(_take_example, state)
    st.button("Try it on an invented alphabet", icon=":material/draw:", on_click=example)


def _dropzone(state: State, title: str, index: int | None) -> None:
    def take(files: list[Any]) -> None:
        photos = ImageSet.of(Photo(file.name, None, file.getvalue()) for file in files)
        name = f"{files[0].name} and {len(files) - 1} more" if files[1:] else files[0].name
        id, scene = uploads.add(state.workspace, photos.zipped(), "images", name), state.scene
        if index is None:
            state.change(unlabelled=list(dict.fromkeys([*scene.unlabelled, id])))
        else:
            ids = dict.fromkeys([*scene.classes[index].uploads, id])
            _change_class(state, index, uploads=list(ids))

    common.uploader(f"images-{index}", take, title, *sorted(SUFFIXES), accept_multiple_files=True)
    ids = state.scene.unlabelled if index is None else state.scene.classes[index].uploads
    names = {upload.id: upload.name for upload in uploads.listed(state.workspace)}
    with st.container(horizontal=True, gap="small"):
        for id in ids:
            label, remove = (
                plain(names.get(id, "A deleted upload")[:60]),
                partial(ImagesScene.without, id=id),
            )
            style: dict[str, Any] = {"icon": ":material/close:", "size": "small"}
            st.button(
                label,
                f"remove-{index}-{id}",
                "Leave these out",
                attempt,
                (state.apply, remove),
                **style,
            )


def _take_archive(state: State, file: Any) -> None:
    ImageSet.unzipped(content := file.getvalue())  # so that one that cannot be read is not kept
    state.change(archive=uploads.add(state.workspace, content, "archive", file.name))


def _take_example(state: State) -> None:
    id = uploads.add(state.workspace, ImageSet.invented().zipped(), "archive", "Invented alphabet")
    state.change(archive=id, family="omniglot")


def _resize(state: State, count: int) -> None:
    state.change(classes=[*state.scene.classes, *[Class()] * count][:count])


def _rename(state: State, index: int, name: str) -> None:
    _change_class(state, index, name=name)


def _change_class(state: State, index: int, **changes: Any) -> None:
    classes = list(state.scene.classes)
    classes[index] = classes[index].changed(**changes)
    state.change(classes=classes)
