"""Would meta-learning help on a user's own data? Trains, scores and recommends."""
