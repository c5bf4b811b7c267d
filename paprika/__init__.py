"""Paprika captures every byte a page loads, or says what is missing and why."""

__version__ = "0.1.0"
