"""The Control page: agents that find out what a task rewards by trying."""
