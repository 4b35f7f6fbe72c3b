"""Showing Fewsight to others: the tour, presenter mode, the methods guide and the pinned report."""
