"""One view's scene in one tab, with its undo history, which the visitor's workspace keeps."""

from collections.abc import Callable, Mapping
from typing import Any, Generic, TypeVar

from dashboard.live.scene import VERSION, Scene
from dashboard.workspace.store import Workspace
from engine.complaints import for_viewers
from engine.errors import FewsightError
from engine.settings import Settings
from engine.versioned import Versioned

S = TypeVar("S", bound=Scene)

ESSENTIAL = {"v", "family", "model", "benchmark", "episode", "fit"}  # the rest depend on these
MOST_TRIED = 20  # parameters of a faulty link, for being the one at fault
UNDO_DEPTH = 100
KEPT_DEPTH = 30  # of those, how many outlast the tab


class Entry(Settings):
    """Is a scene as it is stored: its link, which later releases can read, and any private part."""

    link: dict[str, str]
    private: dict[str, Any] = {}  # noqa: RUF012

    @classmethod
    def of(cls, scene: Scene) -> "Entry":
        """Store a scene."""
        return cls(link=scene.link(), private=scene.private())


class History(Versioned):
    """Holds a view's latest scenes from all of a browser's tabs, the newest last."""

    entries: tuple[Entry, ...] = ()


class SceneState(Generic[S]):
    """Holds the scene on show. Every change goes through it, so every change can be undone."""

    def __init__(self, kind: type[S], workspace: Workspace) -> None:
        self.kind, self.workspace = kind, workspace
        self.problem = ""  # why a link could not be opened
        self.past: list[Entry] = list(self._stored())
        self.future: list[Entry] = []
        self.scene: S = self._take(self.past) or kind.opening()
        self._untouched = not self._stored()
        self._changed = False

    def entries(self) -> list[Entry]:
        """Return its history, with the scene on show last."""
        return [*self.past, Entry.of(self.scene)]

    def follow(self, link: Mapping[str, str]) -> None:
        """Show the scene of a link that the viewer has arrived by, or as much of it as can be."""
        if (scene := self._read(link)) is None:
            return
        # A link leaves private fields out, so they come from the scene that it was the link of.
        wanted = scene.still().link() if "v" in link else link
        for entry in self.within_reach() if self.kind.PRIVATE else ():
            if entry.link == wanted or ("v" not in link and wanted.items() <= entry.link.items()):
                looks = {name: getattr(scene, name) for name in self.kind.LOOKS}
                scene = (self._take([entry]) or scene).changed(**looks)
                break
        self._changed |= scene != self.scene and self.workspace.folder.exists()
        if self._untouched:  # the opening scene, which they never saw, is nothing to go back to
            self.scene = scene
        self._advance(scene)

    def show(self, scene: S) -> None:
        """Make a scene of the viewer's choosing the one on show."""
        self._changed |= scene != self.scene
        self._advance(scene)

    def change(self, **changes: Any) -> None:
        """Change some fields as the viewer asks."""
        self.show(self.scene.edited(**changes))

    def apply(self, change: Callable[[S], S]) -> None:
        """Change the scene by a function of it."""
        self.show(change(self.scene))

    def settle(self, **fields: Any) -> None:
        """Fill in what the page has chosen for itself, which is no change to undo."""
        self.scene = self.scene.changed(**fields)

    def receive(self, message: Mapping[str, Any]) -> None:
        """Obey a message from the view's chart."""
        match message:
            case {"action": "undo"}:
                self._travel(self.past, self.future)
            case {"action": "redo"}:
                self._travel(self.future, self.past)
            case _:
                self.show(self.scene.after(message))

    def keep(self) -> None:
        """Write the viewer's changes to the workspace, after those of their other tabs."""
        self._untouched = False
        if not self._changed:
            return
        own = self.entries()[-KEPT_DEPTH:]
        known = [*own, Entry.of(self.scene.still())]

        # What was undone stays too, behind the rest: another tab may be showing it.
        def merged(old: History) -> History:
            others = [entry for entry in map(self._still, old.entries) if entry not in known]
            return History(entries=(*others, *own)[-KEPT_DEPTH:])

        self.workspace.update(self._file, History, merged)
        self._changed = False

    def within_reach(self) -> list[Entry]:
        """List every scene that this tab or the workspace still has, the newest first."""
        return [*map(self._still, (*self._stored(), *self.future, *self.entries()))][::-1]

    @property
    def _file(self) -> str:
        return f"scenes/{self.kind.NAME}.json"

    def _stored(self) -> tuple[Entry, ...]:
        return (self.workspace.load(self._file, History) or History()).entries

    def _still(self, entry: Entry) -> Entry:
        link = {name: text for name, text in entry.link.items() if name not in self.kind.LOOKS}
        return entry.model_copy(update={"link": link})

    def _read(self, link: Mapping[str, str]) -> S | None:
        """Read a link or, if one of its parameters is at fault, the others."""
        self.problem = ""
        for left_out in (
            None,
            *(name for name in list(link)[:MOST_TRIED] if name not in ESSENTIAL),
        ):
            try:
                scene = self.kind.from_link(
                    {"v": VERSION} | {k: v for k, v in link.items() if k != left_out}
                )
            except FewsightError as error:
                self.problem = self.problem or for_viewers(error)
                continue
            self.problem = self.problem and f"Part of this link was left out. {self.problem}"
            return scene
        self.problem = f"This link could not be opened. {self.problem}"
        return None

    def _advance(self, scene: S) -> None:
        if scene.still() != self.scene.still():
            self.past, self.future = [*self.past, Entry.of(self.scene.still())][-UNDO_DEPTH:], []
        self.scene = scene

    def _travel(self, source: list[Entry], destination: list[Entry]) -> None:
        if scene := self._take(source):
            destination.append(Entry.of(self.scene.still()))
            self.scene, self._changed = scene, True

    def _take(self, entries: list[Entry]) -> S | None:
        """Pop the last entry that is still a scene. One may name a family that has since gone."""
        while entries:
            entry = entries.pop()
            try:
                return self.kind.from_link(entry.link, entry.private)
            except FewsightError:
                continue
        return None
