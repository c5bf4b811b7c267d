"""The REST facade: it translates requests and calls a service."""
