"""The ways to reach the user, one module each."""
