"""Watches coding agents' context from outside."""

__version__ = "0.1.0"
