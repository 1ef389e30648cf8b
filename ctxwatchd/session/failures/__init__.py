"""Whether a call failed and on what, which failures are still open, and which background jobs run."""
