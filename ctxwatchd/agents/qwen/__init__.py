"""Qwen Code: Gemini CLI's message parts in an envelope like Claude Code's."""
