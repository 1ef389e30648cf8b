"""Alerts: tries at a known failure that lead nowhere, and calls that go round in circles."""
