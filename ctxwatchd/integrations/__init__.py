"""Shells, service managers and agents' hooks."""
