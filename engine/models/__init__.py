"""Stored models: their cards and weights, and what `engine.load` makes of them."""
