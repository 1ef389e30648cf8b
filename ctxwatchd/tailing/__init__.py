"""Finds transcripts, takes change hints, keeps cursors and yields complete lines. Knows no agent."""
