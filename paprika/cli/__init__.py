"""The `paprika` command."""
