"""Turns session state into text. Touches no file, clock, environment or logger."""
