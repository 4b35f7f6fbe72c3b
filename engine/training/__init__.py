"""The outer loop, and running recipes through it."""
