"""Kimi Code, the TypeScript client. The archived Python `kimi-cli` has another format."""
