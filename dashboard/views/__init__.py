"""One module a page: widgets and layout only."""
