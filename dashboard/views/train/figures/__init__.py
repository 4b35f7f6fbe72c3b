"""The charts and sentences of the Train page."""
