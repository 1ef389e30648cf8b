"""The commands. A module here is found by its name; nothing registers it."""
