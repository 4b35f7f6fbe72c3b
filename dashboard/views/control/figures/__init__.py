"""What agents did in one task, for the Control page."""
