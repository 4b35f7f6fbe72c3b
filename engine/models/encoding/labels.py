"""Points or images as inputs, and any hashable labels as targets."""

from abc import abstractmethod
from collections.abc import Callable, Hashable, Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import torch
from torch import Tensor

from engine.arrays import plain
from engine.data import prepare
from engine.display.points import Points
from engine.display.result import plotted
from engine.errors import FewsightError
from engine.learners.base import Predictor
from engine.models.encoding.base import Encoding, check_sizes, numbers
from engine.models.encoding.folders import class_folders, image_files
from engine.models.encoding.prediction import Prediction, answering
from engine.tasks.classes import MOST_WAYS, ClassFamily
from engine.tasks.episode import Examples
from engine.tasks.family import Family
from engine.tasks.images import ImageFamily
from engine.variables import Variable
from engine.wording import counted

if TYPE_CHECKING:
    import pandas as pd
    import plotly.graph_objects as go

    from engine.tables import Conventions

MOST_IMAGES = 400  # adapting keeps every support image's activations
COORDINATES = ("x1", "x2")


class LabelEncoding(Encoding):
    """Encodes a classification support set, with a one-hot column for each of the user's labels."""

    family: ClassFamily
    chunk: ClassVar[int]  # queries at a time, which bounds memory however many there are

    def __init__(self, family: Family, x: Any, y: Any, device: torch.device) -> None:
        super().__init__(family, x, y, device)
        labels = _labels(y)
        self.classes = self.ordered(labels)
        inputs = self.support_inputs(x, len(labels))
        columns = {label: column for column, label in enumerate(self.classes)}
        targets = torch.eye(len(columns))[[columns[label] for label in labels]].to(device)[None]
        mask = torch.ones(1, len(labels), dtype=torch.bool, device=device)
        self.support = Examples(inputs.to(device)[None], targets, mask)

    def ordered(self, labels: list[Hashable]) -> list[Hashable]:
        """Return the classes of the support set's `labels`, in the order of their columns."""
        return _classes(labels, self.family.labels)

    @abstractmethod
    def inputs(self, x: Any, name: str) -> Tensor:
        """Convert the user's inputs to a tensor [examples, ...]. Errors call them `name`."""

    def support_inputs(self, x: Any, count: int) -> Tensor:
        """Convert the support set's inputs, and check that there are `count` of them."""
        inputs = self.inputs(x, "x")
        check_sizes(len(inputs), count)
        return inputs

    def predict(self, predictor: Predictor, x: Any) -> "ClassPrediction":
        inputs = self.inputs(x, "The query").to(self.device)[None]
        return ClassPrediction(predictor, inputs, self.classes, self.chunk)

    def shown(self) -> tuple[Points, Points]:
        target = Variable(name="y", levels=tuple(map(str, self.classes)))
        columns = self.support.y[0].argmax(1, keepdim=True).numpy(force=True)
        return Points.of(self.support.x[0], "x"), Points([target], columns)

    @classmethod
    @abstractmethod
    def read_support(
        cls, family: Family, path: Path, conventions: "Conventions"
    ) -> tuple[Any, Any]:
        """Read the support set's inputs and targets from a user's file or folder."""

    @abstractmethod
    def answer_file(
        self, predict: Callable[[Any], Any], path: Path, conventions: "Conventions"
    ) -> "pd.DataFrame":
        """Return a row of predictions for each query in a user's file or folder."""


class PointEncoding(LabelEncoding):
    """Encodes labelled points of the plane. Files have the columns x1, x2 and label."""

    chunk = 4096  # so that the activations stay in the cache

    def inputs(self, x: Any, name: str) -> Tensor:
        # The keys of a data frame are its columns, and those of one of its rows are its index.
        if named := set(COORDINATES) & set(x.keys() if hasattr(x, "keys") else ()):
            if len(named) == 1:
                raise FewsightError(f"{name} must have both of the columns x1 and x2, or neither.")
            columns = [numbers(x[heading], name, 1) for heading in COORDINATES]
            if len(columns[0]) != len(columns[1]):
                raise FewsightError(f"{name} must have as many values of x1 as of x2.")
            x = np.hstack(columns)
        return torch.from_numpy(numbers(x, name, 2).astype(np.float32, order="C"))

    @classmethod
    def read_support(
        cls, family: Family, path: Path, conventions: "Conventions"
    ) -> tuple[np.ndarray, list[str]]:
        from engine.tables import read_numbers  # pandas is slow to import, and only files need it

        table = read_numbers(path, COORDINATES, texts=("label",), conventions=conventions)
        return table[list(COORDINATES)].to_numpy(), table["label"].tolist()

    def answer_file(
        self, predict: Callable[[Any], Any], path: Path, conventions: "Conventions"
    ) -> "pd.DataFrame":
        from engine.tables import read_numbers

        table = read_numbers(path, COORDINATES, conventions=conventions)
        return table.assign(**predict(table.to_numpy()).columns())


class ImageEncoding(LabelEncoding):
    """Encodes labelled images, prepared like those of the family's data set."""

    family: ImageFamily
    chunk = 32

    def inputs(self, x: Any, name: str) -> Tensor:
        if hasattr(x, "columns"):
            if len(x.columns) != 1:
                raise FewsightError(f"{name} must have one column, of images or of their paths.")
            x = x.iloc[:, 0]
        return torch.from_numpy(prepare(x, self.family.data_set))

    def support_inputs(self, x: Any, count: int) -> Tensor:
        # Both checks come before any image is decoded.
        if count > MOST_IMAGES:
            raise FewsightError(f"The support set has {count} images; the limit is {MOST_IMAGES}.")
        if isinstance(x, list | tuple | np.ndarray):
            check_sizes(len(x), count)
        return super().support_inputs(x, count)

    @classmethod
    def read_support(
        cls, family: Family, path: Path, conventions: "Conventions"
    ) -> tuple[list[Path], list[str]]:
        return class_folders(path)

    def answer_file(
        self, predict: Callable[[Any], Any], path: Path, conventions: "Conventions"
    ) -> "pd.DataFrame":
        import pandas as pd

        files = image_files(path)
        names = [
            file.relative_to(path).as_posix() if path.is_dir() else file.name for file in files
        ]
        return pd.DataFrame({"file": names, **predict(files).columns()})


class ClassPrediction(Prediction):
    """Holds the predicted labels and class probabilities at some inputs, as NumPy arrays."""

    def __init__(
        self, predictor: Predictor, x: Tensor, classes: Sequence[Hashable], chunk: int
    ) -> None:
        super().__init__(x)
        self._predictor = predictor
        self.classes = _array(classes)  # names the columns of `probabilities`
        self._count = x.shape[1]
        chunk = max(chunk // predictor.passes_per_query, 1)
        # With no query at all, a blank one still gives every array its width.
        self._chunks = (x if self._count else x.new_zeros(1, 1, *x.shape[2:])).split(chunk, 1)
        logits, embeddings = zip(*map(predictor.outputs_and_embeddings, self._chunks), strict=True)
        chances = [part.cpu().double().mT.softmax(-2).mT for part in logits]  # vectorised this way
        self.probabilities = self._join(chances)
        # [queries, width], or None if the learner has no embedding space.
        self.embeddings = None if embeddings[0] is None else self._join(embeddings)
        self.labels = self.classes[self.probabilities.argmax(-1)]

    @cached_property
    @answering
    def samples(self) -> np.ndarray | None:
        """Sampled classifiers' probabilities, [samples, queries, classes], if there are any."""
        parts = [part for x in self._chunks if (part := self._predictor.samples(x)) is not None]
        return self._join([part.softmax(-1) for part in parts]) if parts else None

    @cached_property
    @answering
    def attention(self) -> np.ndarray | None:
        """Each query's attention over the support set, [queries, examples], if there is any."""
        parts = [part for x in self._chunks if (part := self._predictor.attention(x)) is not None]
        return self._join(parts) if parts else None

    def columns(self) -> dict[str, Any]:
        """Return the label and each class's probability as the columns of a table."""
        chances = zip(self.classes, self.probabilities.T, strict=True)
        labels = [str(label) for label in self.labels]
        return {"label": labels} | {f"p({label})": chance for label, chance in chances}

    def plot(self) -> "go.Figure":
        """Draw the probabilities: as curves, as a map of the plane, or as a bar for each query."""
        from engine.display.predictions import classes_figure  # which imports pandas

        support, targets = self.origin.encoding.shown()
        names, columns = [str(name) for name in self.classes], targets.values[:, 0]
        return plotted(classes_figure(self.query, self.probabilities, names, support, columns))

    def _answers(self) -> dict[str, Any]:
        return self.columns() | {"label": self.labels}

    def _summary(self) -> str:
        first = ", ".join([*map(repr, self.labels[:6].tolist()), *["…"] * (len(self) > 6)])
        return f"{counted(len(self), 'label')} from {len(self.classes)} classes, [{first}]"

    def _join(self, parts: Sequence[Tensor]) -> np.ndarray:
        joined = torch.cat(list(parts), -2)[..., : self._count, :]
        return joined.movedim(0, -3).flatten(-3, -2).detach().cpu().numpy()


def _labels(y: Any) -> list[Hashable]:
    values = plain(y["label"] if "label" in getattr(y, "columns", ()) else y)
    if getattr(values, "ndim", 1) == 2:  # a data frame, or a column of an array
        if values.shape[1] != 1:
            raise FewsightError(f"The labels must be in one column, not in {values.shape[1]}.")
        values = np.asarray(values)[:, 0]
    values = values.tolist() if hasattr(values, "tolist") else values
    if isinstance(values, str | bytes) or not isinstance(values, Iterable):
        raise FewsightError("Give a list of labels, one for each example.")
    labels = [value.item() if isinstance(value, np.generic) else value for value in values]
    for index, label in enumerate(labels):
        try:
            hash(label)
            missing = label is None or bool(label != label)
        except TypeError:
            kind = type(label).__name__
            raise FewsightError(f"The label at index {index} is a {kind}: not hashable.") from None
        if missing:
            raise FewsightError(f"The label at index {index} is missing.")
    return labels


def _classes(labels: list[Hashable], fixed: tuple[str, ...]) -> list[Hashable]:
    """Return the classes in column order: the family's `fixed` order, else sorted if possible."""
    classes: list[Any] = list(dict.fromkeys(labels))
    if fixed:
        indices = range(len(fixed))
        for spelling in (fixed, indices, [str(index) for index in indices]):
            if classes and set(classes) <= set(spelling):
                return list(spelling)
        choices = " or ".join(f"{index} ({name})" for index, name in enumerate(fixed))
        raise FewsightError(f"This model needs at least one example, each labelled {choices}.")
    if not 2 <= len(classes) <= MOST_WAYS:
        raise FewsightError(
            f"The support set needs 2 to {MOST_WAYS} different labels; it has {len(classes)}."
        )
    with suppress(TypeError):
        return sorted(classes)
    return classes


def _array(labels: Sequence[Hashable]) -> np.ndarray:
    """Put labels in an array unchanged. NumPy would unpack tuples and turn mixed types to text."""
    if {type(label) for label in labels} in ({int}, {float}, {bool}):
        return np.array(labels)
    return np.fromiter(labels, dtype=object)
