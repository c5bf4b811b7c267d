"""Records that operators edit through the API."""
