"""A visitor's own work, which the server keeps for their browser alone."""
