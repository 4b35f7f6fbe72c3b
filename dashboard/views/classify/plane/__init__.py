"""Plane: the viewer's labelled points, and each learner's decision regions."""
