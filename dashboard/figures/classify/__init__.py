"""What the Classify page draws: results in, plain data for its components out."""
