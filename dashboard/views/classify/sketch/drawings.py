"""A drawing on a pad, and the short text that stands for it in a link."""

import binascii
from base64 import urlsafe_b64decode, urlsafe_b64encode
from typing import Annotated, Any

import numpy as np
from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    SerializationInfo,
    SerializerFunctionWrapHandler,
    WrapSerializer,
)

from dashboard.live.scene import LINKING
from engine.data.sketches import centred

LEVELS = 250  # along each side of a pad, so that a coordinate is one byte
PEN_UP = bytes([255])
BLANK = "~"
MOST_STROKES = 50
FILL = 0.68  # of its pad, for a drawing that the viewer did not make


def on_pad(strokes: Any) -> list[list[list[float]]]:
    """Centre and scale strokes so that they suit a pad."""
    return [stroke.tolist() for stroke in centred(strokes, 1, FILL)]


def _read(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    try:
        *strokes, rest = urlsafe_b64decode(value.removeprefix(BLANK) + "==").split(PEN_UP)
        if rest:
            raise ValueError
        return [
            (np.frombuffer(each, np.uint8).reshape(-1, 2) / LEVELS).tolist() for each in strokes
        ]
    except (binascii.Error, ValueError):
        raise ValueError("A drawing in it is damaged. It may have been cut short.") from None


def _write(strokes: Any, plainly: SerializerFunctionWrapHandler, info: SerializationInfo) -> Any:
    if info.context != LINKING:
        return plainly(strokes)
    packed = (np.round(LEVELS * np.array(each)).astype(np.uint8).tobytes() for each in strokes)
    return (
        urlsafe_b64encode(b"".join(each + PEN_UP for each in packed)).decode().rstrip("=") or BLANK
    )


def _few_strokes(strokes: tuple[Any, ...]) -> tuple[Any, ...]:
    if len(strokes) > MOST_STROKES:
        raise ValueError(f"A drawing holds {MOST_STROKES} strokes, so the last one was left out.")
    return strokes


Share = Annotated[float, Field(ge=0, le=1), AfterValidator(lambda v: round(v * LEVELS) / LEVELS)]
Stroke = Annotated[tuple[tuple[Share, Share], ...], Field(min_length=1)]
Drawing = Annotated[
    tuple[Stroke, ...], BeforeValidator(_read), AfterValidator(_few_strokes), WrapSerializer(_write)
]
