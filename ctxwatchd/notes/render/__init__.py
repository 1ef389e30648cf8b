"""Session state as documents. Touches no file, clock, environment or logger."""
