"""Between a user's values and the engine's tensors, for each kind of task."""

from engine.encoding.base import Encoding
from engine.encoding.labels import ImageEncoding, PointEncoding
from engine.encoding.values import ValueEncoding
from engine.tasks.family import Kind

ENCODINGS: dict[Kind, type[Encoding]] = {
    "curve": ValueEncoding,
    "plane": PointEncoding,
    "image": ImageEncoding,
}
