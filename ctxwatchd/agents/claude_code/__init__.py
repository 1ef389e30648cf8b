"""Claude Code, from 1.0 on."""
