"""Running the parts: a hub, a worker, or both with their own Redis."""
