"""Curves on the visitor's own table: a held-out task, or a new one that they type in."""
