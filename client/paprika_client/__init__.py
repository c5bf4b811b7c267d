"""The Python SDK for Paprika."""
