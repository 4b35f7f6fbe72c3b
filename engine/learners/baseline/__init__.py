"""References that need no meta-training."""
