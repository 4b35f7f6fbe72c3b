"""The charts and sentences of the Control page."""
