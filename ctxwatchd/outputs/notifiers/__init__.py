"""Tells the user: on the desktop, and through a command of their own."""
