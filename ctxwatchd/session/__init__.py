"""Folds events into bounded, serialisable state. Touches no file, clock, environment or logger."""
