"""What outlives a transcript: stored reports, trends and the alert log."""
