"""The base of everything that is validated and stored as JSON."""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from engine.complaints import InvalidSetting


def unset(value: object) -> bool:
    """Tell whether a field's value is None or False, for use as its `exclude_if`.

    A field that is left out while unset can be added without changing existing cards or keys.
    """
    return value is None or value is False


class Settings(BaseModel):
    """Is an immutable pydantic model that rejects unknown fields, so that a typo is an error."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @classmethod
    def checked(cls, values: dict[str, Any]) -> Self:
        """Build from a user's values, with an error that a user can read."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            raise InvalidSetting.of(error) from None

    def changed(self, **changes: Any) -> Self:
        """Return a validated copy with some fields replaced."""
        return self.checked(self.model_dump() | changes)
