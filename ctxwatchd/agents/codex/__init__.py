"""Codex CLI's rollouts: bare, legacy and paginated."""
