"""Notifications: their words, their channels, and mutes."""
