"""The one error that the engine raises for bad input, and the way to end work early."""


class FewsightError(ValueError):
    """A problem that the user can fix. Its message names the cause and is shown as it is."""


class Stopped(Exception):
    """Raised by a progress callback to end the work that called it, which saves its state first."""
