"""Writes into projects, which are untrusted: no link is followed, no text of the user's is lost, and git stays clean."""
