"""A scene: one frozen, validated value that holds all that a view shows.

A link, a step of the undo history, a pin, a preset and a stop of the tour are all scenes.
"""

from collections.abc import Mapping
from typing import Any, ClassVar, Self, get_args, get_origin

from engine.errors import FewsightError
from engine.settings import Settings

VERSION = "1"  # of links
LINKING = "link"  # the context in which a scene is serialised for its link


class Scene(Settings):
    """Is the parent of every view's scene. Its fields are the parameters of its link."""

    NAME: ClassVar[str]  # among all views
    VIEW: ClassVar[str] = ""  # its name in links, on a page that has several views
    ALWAYS_LINKED: ClassVar[frozenset[str]] = frozenset()  # so that defaults are free to change
    PRIVATE: ClassVar[frozenset[str]] = frozenset()  # kept in the workspace, and never in a link
    LOOKS: ClassVar[frozenset[str]] = frozenset()  # they pick a part of the picture; not undone

    @classmethod
    def opening(cls) -> Self:
        """Return the scene that a visitor with no link and no earlier work sees."""
        return cls.checked({})

    @classmethod
    def from_link(cls, link: Mapping[str, str], private: Mapping[str, Any] | None = None) -> Self:
        """Read a link's parameters, and add the `private` fields that were kept with it."""
        if not link:
            return cls.opening()
        fields: dict[str, Any] = dict(link)
        if (version := fields.pop("v", VERSION)) != VERSION:
            raise FewsightError(f"It has format {version[:20]!r}; this Fewsight reads {VERSION}.")
        if cls.VIEW:
            fields.pop("view", None)
        for name in fields.keys() & cls.model_fields:
            if name in cls.PRIVATE:
                raise FewsightError(f"“{name.capitalize()}” cannot be set by a link.")
            if _is_list(cls.model_fields[name].annotation):
                items = filter(None, fields[name].split(","))
                fields[name] = [item.split(":") if ":" in item else item for item in items]
        return cls.checked(cls.expanded(fields) | dict(private or {}))

    @classmethod
    def suits(cls, link: Mapping[str, str]) -> bool:
        """Tell whether a link names something that this view shows, and others may not."""
        return False

    @classmethod
    def expanded(cls, fields: dict[str, Any]) -> dict[str, Any]:
        """Replace a link's shorthands, such as the name of a model, by the fields they mean."""
        return fields

    def link(self) -> dict[str, str]:
        """Return the query parameters that restore this scene."""
        linked = {
            name
            for name, field in type(self).model_fields.items()
            if name in self.ALWAYS_LINKED or getattr(self, name) != field.default
        }
        fields = self.model_dump(include=linked - self.PRIVATE, exclude_none=True, context=LINKING)
        view = {"view": self.VIEW} if self.VIEW else {}
        return {"v": VERSION} | view | {name: _text(value) for name, value in fields.items()}

    def private(self) -> dict[str, Any]:
        """Return the fields that its link leaves out, as JSON values."""
        return self.model_dump(mode="json", include=set(self.PRIVATE))

    def still(self) -> Self:
        """Return it without the fields that only pick a part of the picture, such as the step."""
        fields = type(self).model_fields
        return self.model_copy(update={name: fields[name].default for name in self.LOOKS})

    def edited(self, **changes: Any) -> Self:
        """Return it as a viewer has changed it. A subclass also changes what follows from that."""
        return self.changed(**changes)

    def after(self, message: Mapping[str, Any]) -> Self:
        """Return the scene that a message from its chart asks for."""
        match message:
            case {"action": "edit", "changes": dict(changes)}:
                return self.edited(**changes)
            case {"action": "points", "before": list(before), "after": list(after)}:
                return self._with_points(before, after)
        raise FewsightError("This page asked for something that the server does not know. Reload.")

    def listed(self) -> list[Any]:
        """Return the points that the viewer can edit, in a scene that has a field `points`."""
        raise FewsightError("This view has no points.")

    def _with_points(self, before: list[Any], after: list[Any]) -> Self:
        """Apply an edit of the points. If the chart showed older ones, only additions hold."""
        now, shown, wanted = (self.edited(points=each) for each in (self.listed(), before, after))
        if shown == now:
            return wanted
        added = [point for point in wanted.listed()[len(before) :] if point not in now.listed()]
        return self.edited(points=[*now.listed(), *added]) if added else self


def _is_list(annotation: Any) -> bool:
    return get_origin(annotation) is tuple or any(map(_is_list, get_args(annotation)))


def _text(value: Any, separator: str = ",") -> str:
    if isinstance(value, tuple | list):
        return separator.join(_text(item, ":") for item in value)
    return str(int(value) if isinstance(value, bool) else value)
