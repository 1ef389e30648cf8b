"""Pi: a tree of entries, or in version 1 a list."""
