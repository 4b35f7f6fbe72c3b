"""Everything that the Train page shows: its form, and the runs that are being watched."""

import json
from typing import Any, Self

from pydantic import Field, TypeAdapter, field_validator

from dashboard.live.learners import Name
from dashboard.live.scene import Scene

MOST_COMPARED = 5
MOST_ENTRIES = 60  # the latest are kept

_ENTRIES = TypeAdapter(dict[Name, bool | int | float | Name])


class TrainScene(Scene):
    """Holds what the viewer has entered, which need not yet make a valid recipe."""

    NAME = "train"

    family: Name = "sinusoid"
    learner: Name = "maml"
    form: str = Field("{}", max_length=10_000)  # a JSON object of the entries, by widget
    run: Name = ""
    compared: tuple[Name, ...] | None = Field(None, max_length=MOST_COMPARED)  # None: the latest

    @field_validator("form")
    @classmethod
    def _readable(cls, text: str) -> str:
        try:
            _ENTRIES.validate_json(text)
        except ValueError:
            raise ValueError("Its form is damaged. It may have been cut short.") from None
        return text

    def entry(self, name: str, usual: Any) -> Any:
        """Return what the viewer has entered in a widget, or else its `usual` value."""
        value = json.loads(self.form).get(name, usual)
        sound = type(value) is type(usual) and (isinstance(value, str) or abs(value) < 2**53)
        return value if sound else usual

    def with_entry(self, name: str, value: Any, usual: Any) -> Self:
        """Note a widget's new value."""
        entries = [(key, old) for key, old in json.loads(self.form).items() if key != name]
        entries += [(name, value)] * (value != usual)
        return self.changed(form=json.dumps(dict(entries[-MOST_ENTRIES:]), separators=(",", ":")))
