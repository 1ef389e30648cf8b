"""Runs the daemon from login on, under systemd or launchd. `managers.this_manager()` is the way in."""
