"""What a project remembers across sessions: events, decisions and lessons. Only `project` does I/O."""
