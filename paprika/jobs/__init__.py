"""A job's life, from submission to its published result."""
