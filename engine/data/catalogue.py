"""What each benchmark data set consists of."""

from dataclasses import dataclass

from engine.errors import FewsightError

SPLITS = ("train", "validation", "test")


@dataclass(frozen=True)
class DataSet:
    """Describes a benchmark's image size and class counts, and how to obtain it."""

    title: str
    side: int
    channels: int  # one channel means a drawing, three a photo
    classes: dict[str, int]  # by split
    examples: int  # of each class
    command: str  # the shell command that downloads or imports it

    @property
    def shape(self) -> tuple[int, int, int]:
        """The shape of one image: height, width and channels."""
        return self.side, self.side, self.channels


DATA_SETS = {
    "omniglot": DataSet(
        title="Omniglot",
        side=28,
        channels=1,
        classes={"train": 1028, "validation": 172, "test": 423},
        examples=20,
        command="fewsight data download omniglot",
    ),
    "mini-imagenet": DataSet(
        title="miniImageNet",
        side=84,
        channels=3,
        classes={"train": 64, "validation": 16, "test": 20},
        examples=600,
        command="fewsight data import mini-imagenet PATH",
    ),
}


def data_set(name: str) -> DataSet:
    """Return the data set of that name, or raise an error that lists the choices."""
    if name not in DATA_SETS:
        raise FewsightError(f"There is no data set {name!r}. Choose {' or '.join(DATA_SETS)}.")
    return DATA_SETS[name]
