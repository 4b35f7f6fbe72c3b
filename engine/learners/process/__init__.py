"""Neural processes: learners that adapt in one forward pass."""
