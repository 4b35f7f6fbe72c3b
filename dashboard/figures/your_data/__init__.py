"""Figures of a user's own data."""
