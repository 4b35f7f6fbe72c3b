"""A package for each page. None imports another: they link to each other by address."""
