"""Sessions: a lane that is held for a script or a person."""
