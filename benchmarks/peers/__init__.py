"""Second-order MAML as each peer library would have it written."""
