"""Learners that classify by comparing embeddings."""
