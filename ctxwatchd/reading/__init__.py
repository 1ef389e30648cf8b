"""Joins tailing, agents and session. The daemon and the one-shot commands both read through it."""
