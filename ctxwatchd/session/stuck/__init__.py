"""Notices when the agent is stuck or unsure."""
