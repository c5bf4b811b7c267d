"""The workers that are out there."""
