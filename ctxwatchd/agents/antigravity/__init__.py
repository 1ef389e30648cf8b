"""Antigravity CLI. Provisional: it is read from a few published sessions and from others' descriptions."""
