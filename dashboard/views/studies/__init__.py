"""The Studies page: a question, a chart, and an answer computed from the results."""
