"""The one error that the engine raises for bad input, and the way to end work early."""


class FewsightError(ValueError):
    """Reports a problem that the user can fix. Its message names the cause and is shown as is."""


class Stopped(Exception):
    """Is raised by a progress callback to end the calling work, which saves its state first."""
