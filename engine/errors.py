"""The one error that the engine raises for bad input."""


class FewsightError(ValueError):
    """A problem that the user can fix. Its message names the cause and is shown as it is."""
