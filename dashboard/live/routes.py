"""Answering a chart directly, which is quicker than a run of its page, and changes nothing."""

from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError

from dashboard.live.view import Detail, LiveView, Picture
from dashboard.workspace.store import with_key
from engine.complaints import InvalidSetting
from engine.settings import Settings


class _Request(Settings):
    scene: dict[str, Any]
    changes: dict[str, Any] = {}  # noqa: RUF012
    visitor: str = ""  # the key of the workspace, for a scene of the visitor's own data


def answer(view: LiveView[Any], detail: Detail, link: Mapping[str, str], body: bytes) -> Picture:
    """Return the picture of the scene in a request's JSON `body` or, with no body, in its link."""
    if not body:
        return view.picture(view.scene.from_link(link), detail)
    try:
        request = _Request.model_validate_json(body)
    except ValidationError as error:
        raise InvalidSetting.of(error) from None
    scene = view.scene.checked(request.scene).edited(**request.changes)
    return view.picture(scene, detail, with_key(request.visitor))
