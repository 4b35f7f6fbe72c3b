"""Widgets and browser components that several pages share."""
