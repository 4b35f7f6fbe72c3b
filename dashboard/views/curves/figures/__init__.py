"""The charts and sentences of the Curves page."""
