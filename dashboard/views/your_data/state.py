"""A visitor's table and its fit. They live in the session, and never in a cache or the address."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any
from uuid import uuid4

import streamlit as st

from dashboard.private import Work
from dashboard.views.curves import own
from engine.fitting.collection import Collection
from engine.fitting.fit import Fit, fit_collection
from engine.fitting.layout import Layout, guess_layout
from engine.fitting.plan import Plan
from engine.tables import Conventions, Table, read_table

KEY = "your-table"


@dataclass
class Upload:
    name: str
    content: bytes
    conventions: Conventions = field(default_factory=Conventions)
    choices: dict[str, Any] = field(default_factory=dict)  # of columns; the rest are guessed
    plan: Plan = field(default_factory=Plan)
    credit: str = ""
    id: str = field(default_factory=lambda: uuid4().hex)
    work: Work[Fit] | None = None
    errors: dict[str, list[float]] = field(default_factory=dict)  # on validation tasks, so far

    @cached_property
    def table(self) -> Table:
        return read_table(self.content, self.conventions)

    @cached_property
    def layout(self) -> Layout:
        return guess_layout(self.table, **self.choices)

    @cached_property
    def collection(self) -> Collection:
        return Collection.of(self.table, self.layout)

    def change(self, **changes: Any) -> None:
        """Forget all that was worked out from what changes."""
        self.stop()
        stale = ["table"] * ("conventions" in changes)
        stale += ["layout", "collection"] * ("plan" not in changes)
        for name in stale:
            vars(self).pop(name, None)
        vars(self).update(changes)

    def start(self) -> None:
        self.stop()
        collection, plan = self.collection, self.plan
        errors = self.errors = defaultdict(list)

        def fit(work: Work[Fit]) -> Fit:
            def note(method: str, error: float) -> None:
                errors[method].append(error)

            return fit_collection(collection, plan, work.progress, note)

        self.work = Work(fit)

    def stop(self) -> None:
        if self.work:
            self.work.stop()
        self.work = None


def upload() -> Upload | None:
    return st.session_state.get(KEY)


def replace(new: Upload | None) -> None:
    if old := upload():
        old.stop()
    own.close()
    st.session_state[KEY] = new
