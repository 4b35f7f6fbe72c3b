"""One view's scene in one tab, with its undo history, which the visitor's workspace keeps."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, Generic, TypeVar

from dashboard.live.scene import Scene
from dashboard.workspace.store import Workspace
from engine.errors import FewsightError
from engine.settings import Settings
from engine.versioned import Versioned

S = TypeVar("S", bound=Scene)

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
        self.problem: FewsightError | None = None  # why a link could not be opened
        self.past: list[Entry] = list(self._stored())
        self.future: list[Entry] = []
        self.scene: S = self._take(self.past) or kind.opening()
        self._untouched = not self._stored()
        self._kept = self.entries()  # what this tab last wrote to the workspace, or found there
        self._changed = False

    def entries(self) -> list[Entry]:
        """Return its history, with the scene on show last."""
        return [*self.past, Entry.of(self.scene)]

    def follow(self, link: Mapping[str, str]) -> None:
        """Show the scene of a link that the viewer has arrived by, or else say why not."""
        try:
            scene = self.kind.from_link(link)
        except FewsightError as error:
            self.problem = error
            return
        if self._untouched:  # the opening scene, which they never saw, is nothing to go back to
            self.scene = scene
        elif scene.link() != self.scene.link():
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

        def merged(old: History) -> History:
            others = [entry for entry in old.entries if entry not in self._kept + own]
            return History(entries=(*others, *own)[-KEPT_DEPTH:])

        self.workspace.update(self._file, History, merged)
        self._kept, self._changed = own, False

    def within_reach(self) -> Iterator[Entry]:
        """Yield every scene that Undo or Redo could bring back, here or in another tab."""
        yield from (*self._stored(), *self.entries(), *self.future)

    @property
    def _file(self) -> str:
        return f"scenes/{self.kind.NAME}.json"

    def _stored(self) -> tuple[Entry, ...]:
        return (self.workspace.load(self._file, History) or History()).entries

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
