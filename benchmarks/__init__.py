"""Measurements, run from the checkout as `.venv/bin/python -m benchmarks.NAME` once `scripts/test` has set it up."""
