"""Puts our hooks, skills and status line into agents' settings, and takes them out again."""
