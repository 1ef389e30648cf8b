"""Gemini CLI's change logs, and the whole-file JSON that came before them."""
