"""OpenCode, which updates rows in place. `log` turns them into lines that are only ever appended."""
