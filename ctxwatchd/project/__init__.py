"""Writes into untrusted projects: no link is followed, no text of the user's is lost, and git stays clean."""
