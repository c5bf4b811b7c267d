"""Turning a page in a browser tab into an archive and a receipt."""
