"""Measuring models on the benchmarks, storing the results, and ranking them."""
