"""The Leaderboard page: every model on the same episodes, with the papers' figures beside."""
