"""Episodes: a few-shot problem from a data set's test classes."""
