"""What a viewer does: a seeded mix of changes, on the pages that an audience plays with."""

from collections.abc import Callable
from functools import partial
from random import Random

from benchmarks.room.client import Client

PLACES = {"Curves": 50, "Plane": 20, "Episodes": 15, "Leaderboard": 15}  # shares of the time
MOVING_ON = 0.1  # the chance that a change is a move to one of the places
PREVIEWS_OF_A_DRAG = 3
FEWEST_LEARNERS, MOST_LEARNERS = 2, 5

Points = list[list[float]]


class Viewer:
    """The same seed makes the same changes, as long as the server gives the same answers."""

    def __init__(self, client: Client, seed: int) -> None:
        self.client, self.random, self.place = client, Random(seed), "Curves"

    def change(self) -> str:
        """Change one thing, wait for the answers, and say what it was."""
        if self.random.random() < MOVING_ON:
            (place,) = self.random.choices(list(PLACES), list(PLACES.values()))
            if place != self.place:
                self.go(place)
                return f"{place}: open"
        habits = self._habits()
        (name,) = self.random.choices(list(habits), [weight for weight, _ in habits.values()])
        habits[name][1]()
        return f"{self.place}: {name}"

    def go(self, place: str) -> None:
        if place in ("Plane", "Episodes"):
            if not self.client.widget("View"):
                self.client.open("Classify")
            if self.client.choices("View")[1] != [place]:
                self.client.set("View", [place])
        else:
            self.client.open(place)
        self.place = place

    def _habits(self) -> dict[str, tuple[int, Callable[[], None]]]:
        """What can be done here, and how often."""
        press, slide, pick = (
            partial(partial, act) for act in (self.client.press, self._slide, self._pick)
        )
        match self.place:
            case "Curves":
                return {
                    "click": (20, partial(self._edit, "curves", drag=False)),
                    "scrub": (10, partial(self.client.fetch, "steps", "curves", {})),
                    "drag": (15, partial(self._edit, "curves", drag=True)),
                    "shots": (13, slide("Shots", 1, 20)),
                    "steps": (12, slide("Steps", 1, 20)),
                    "new task": (12, press("New task")),
                    "learners": (10, self._learners),
                    "family": (8, pick("Task family")),
                }
            case "Plane":
                return {
                    "click": (25, partial(self._edit, "plane", drag=False)),
                    "scrub": (10, partial(self.client.fetch, "steps", "plane", {})),
                    "drag": (20, partial(self._edit, "plane", drag=True)),
                    "steps": (12, slide("Steps", 1, 20)),
                    "new task": (15, press("New task")),
                    "learners": (10, self._learners),
                    "family": (8, pick("Task family")),
                }
            case "Episodes":
                return {
                    "new episode": (55, press("New episode")),
                    "ways": (12, slide("Ways", 2, 10)),
                    "shots": (12, slide("Shots", 1, 3)),
                    "steps": (11, slide("Steps", 1, 10)),
                    "learners": (10, self._learners),
                }
        labels = {"family": "Task family", "shots": "Shots"}  # some families have one benchmark
        return {
            name: (50, pick(label)) for name, label in labels.items() if self.client.widget(label)
        }

    def _slide(self, label: str, low: int, high: int) -> None:
        self.client.set(label, self.random.randint(low, high))

    def _pick(self, label: str) -> None:
        options, chosen = self.client.choices(label)
        self.client.set(label, [self.random.choice([o for o in options if o not in chosen])])

    def _learners(self) -> None:
        options, chosen = self.client.choices("Learners")
        others = [option for option in options if option not in chosen]
        if others and len(chosen) < self.random.randint(FEWEST_LEARNERS + 1, MOST_LEARNERS):
            chosen.append(self.random.choice(others))
        else:
            chosen.remove(self.random.choice(chosen))
        self.client.set("Learners", chosen)

    def _gesture(self, points: Points, drag: bool) -> list[Points]:
        """The points at each moment that is previewed: one is added, or the last one moves."""
        # Between two others, so as to stay on the chart whatever the family's range.
        (x0, y0, *label), (x1, y1, *_) = self.random.choices(points, k=2)
        x, y = self.random.uniform(x0, x1), self.random.uniform(y0, y1)
        return [
            [
                *points[: -1 if drag else None],
                [x, y + self.random.uniform(0, 0.2) * (y0 - y), *label],
            ]
            for _ in range(PREVIEWS_OF_A_DRAG if drag else 1)
        ]

    def _edit(self, module: str, drag: bool) -> None:
        before = self.client.data(module)["points"]
        for points in self._gesture(before, drag):
            self.client.fetch("preview", module, {"points": points})
        self.client.send(module, {"action": "points", "before": before, "after": points})
