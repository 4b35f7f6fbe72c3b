"""Between a user's values and the engine's tensors, for each kind of task."""

from engine.models.encoding.base import Encoding
from engine.models.encoding.labels import ImageEncoding, PointEncoding
from engine.models.encoding.values import ValueEncoding
from engine.tasks.family import Kind

ENCODINGS: dict[Kind, type[Encoding]] = {
    "curve": ValueEncoding,
    "plane": PointEncoding,
    "image": ImageEncoding,
}
