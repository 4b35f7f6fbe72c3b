"""The Train page: meta-train a learner in the background and watch it improve."""
