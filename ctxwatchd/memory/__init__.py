"""What a project remembers across sessions: events, decisions and lessons. Only `stored` does I/O."""
