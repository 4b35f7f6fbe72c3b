"""Sketch: the viewer teaches a few symbols of their own, then draws one again."""
