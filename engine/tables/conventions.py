"""What a user can say about a file that its content leaves open."""

from typing import Literal

from engine.settings import Settings

Decimal = Literal["point", "comma"]
DateOrder = Literal["day-first", "month-first", "year-first"]


class Conventions(Settings):
    decimal: Decimal | None = None
    dates: DateOrder | None = None
    sheet: str | None = None
