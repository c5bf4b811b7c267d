"""The verbs of a session. Each is declared once, and its route, schema and SDK method derive from that."""
