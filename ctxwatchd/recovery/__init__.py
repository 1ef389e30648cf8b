"""Saves a session's note and the documents around it, and hands them to the next agent."""
