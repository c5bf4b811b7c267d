"""Chromium, and the lanes that hold it."""
