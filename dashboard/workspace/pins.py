"""The charts that a visitor has pinned, and the title and captions of their report."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

from pydantic import TypeAdapter

from dashboard.figures.section import Section
from dashboard.workspace.store import Workspace
from engine.errors import FewsightError
from engine.settings import Settings
from engine.versioned import Versioned

MOST = 30
MOST_REMOVED = 10  # that can be brought back
OUTLINE, FOLDER = "report.json", "pins"

_SECTION = TypeAdapter(Section)


class Pin(Settings):
    """Is one entry of a report. Its chart is in a file of its own, which is named by its id."""

    id: str
    title: str
    caption: str
    page: str
    link: dict[str, str] | None  # that opens its scene again, unless that is of the visitor's data


class Outline(Versioned):
    """Holds a report's title and its pins, in order."""

    title: str = "Few-shot learning"
    pins: tuple[Pin, ...] = ()
    removed: tuple[tuple[int, Pin], ...] = ()  # each with the place that it had


class _Snapshot(Versioned):
    """Holds a chart as it was pinned, so that it outlasts the models that made it."""

    section: dict[str, Any]


def outline(workspace: Workspace) -> Outline:
    """Return the visitor's report as it stands."""
    return workspace.load(OUTLINE, Outline) or Outline()


def add(
    workspace: Workspace, sections: Sequence[Section], page: str, link: dict[str, str] | None
) -> bool:
    """Pin those sections that are not pinned already, and tell whether there were any."""
    fresh: dict[str, Pin] = {}

    def extended(old: Outline) -> Outline:
        captions = {pin.id: pin.caption for _, pin in old.removed}
        for section in sections:
            text = json.dumps(asdict(section), default=float)
            id = hashlib.sha256(text.encode()).hexdigest()[:16]
            if id not in {pin.id for pin in old.pins}:
                _check_room(len(old.pins) + len(fresh))
                workspace.save(f"{FOLDER}/{id}", _Snapshot(section=json.loads(text)))
                fresh[id] = Pin(
                    id=id,
                    title=section.title,
                    caption=captions.get(id, section.caption),
                    page=page,
                    link=link,
                )
        removed = [(place, pin) for place, pin in old.removed if pin.id not in fresh]
        return old.changed(pins=[*old.pins, *fresh.values()], removed=removed)

    workspace.update(OUTLINE, Outline, extended)
    return bool(fresh)


def retitle(workspace: Workspace, title: str) -> None:
    """Give the report a title."""
    workspace.update(OUTLINE, Outline, lambda old: old.changed(title=title))


def caption(workspace: Workspace, id: str, text: str) -> None:
    """Give one pin a caption."""

    def captioned(old: Outline) -> Outline:
        return old.changed(pins=[p.changed(caption=text) if p.id == id else p for p in old.pins])

    workspace.update(OUTLINE, Outline, captioned)


def remove(workspace: Workspace, id: str) -> None:
    """Take a pin out of the report. `restore` puts it back."""

    def without(old: Outline) -> Outline:
        gone = [(place, pin) for place, pin in enumerate(old.pins) if pin.id == id]
        removed = [*old.removed, *gone]
        for _, pin in removed[:-MOST_REMOVED]:
            workspace.remove(f"{FOLDER}/{pin.id}")
        return old.changed(
            pins=[p for p in old.pins if p.id != id], removed=removed[-MOST_REMOVED:]
        )

    workspace.update(OUTLINE, Outline, without)


def restore(workspace: Workspace) -> None:
    """Put back the pin that was removed last, with its caption and in its place."""

    def restored(old: Outline) -> Outline:
        if not old.removed:
            return old
        _check_room(len(old.pins))
        *earlier, (place, pin) = old.removed
        return old.changed(pins=[*old.pins[:place], pin, *old.pins[place:]], removed=earlier)

    workspace.update(OUTLINE, Outline, restored)


def sections(workspace: Workspace) -> list[Section]:
    """Return the pinned charts, with their captions."""
    found = []
    for pin in outline(workspace).pins:
        snapshot = workspace.load(f"{FOLDER}/{pin.id}", _Snapshot)
        lost = Section(title=pin.title, text=("This chart could not be read.",))
        section = _SECTION.validate_python(snapshot.section) if snapshot else lost
        found.append(replace(section, caption=pin.caption))
    return found


def _check_room(count: int) -> None:
    if count >= MOST:
        raise FewsightError(f"A report holds {MOST} pins. Remove one under Report first.")
