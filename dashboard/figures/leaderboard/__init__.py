"""The leaderboard's charts, sentences and tables."""
