"""Which addresses a capture may reach, and the proxy that holds Chromium to that."""
