"""Metrics, benchmarks and their results."""
