"""Cursor's agent transcripts, which hold no usage, times, call ids or tool results."""
